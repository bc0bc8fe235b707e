#include "bench/supervise/slices.h"

#include <algorithm>

namespace breakeven {

Repetition joined_slices(const std::vector<Repetition>& slices) {
  std::vector<double> times = transformed(slices, &Repetition::real_us);
  std::ranges::sort(times);
  const double longest_us = 2.5 * times[(times.size() - 1) / 2];

  Repetition joined{.counters = slices.back().counters};
  for (const Repetition& slice : slices) {
    if (slice.real_us > longest_us) continue;
    joined.calls += slice.calls;
    const double share = static_cast<double>(slice.calls) / static_cast<double>(joined.calls);
    joined.real_us += (slice.real_us - joined.real_us) * share;
    joined.cpu_us += (slice.cpu_us - joined.cpu_us) * share;
  }
  for (auto& [name, value] : joined.counters) {
    if (is_rate(name)) value *= slices.back().real_us / joined.real_us;
  }
  return joined;
}

std::set<Case> close_racers(const std::map<Case, double>& call_seconds) {
  std::map<Shape, std::multimap<double, Case>> races;
  for (const auto& [id, seconds] : call_seconds) {
    if (id.shape && id == matvec_case(id.path, *id.shape)) races[*id.shape].emplace(seconds, id);
  }
  std::set<Case> racers;
  for (auto& [shape, race] : races) {
    race.erase(race.upper_bound(1.5 * race.begin()->first), race.end());
    if (race.size() < 2) continue;
    for (const auto& [seconds, id] : race) racers.insert(id);
  }
  return racers;
}

void shuffle_by_size(Cases& cases, std::mt19937& random) {
  std::map<Case, Cases> by_size;
  for (const Case& id : cases) by_size[size_alone(id)].push_back(id);
  std::vector<Cases*> blocks;
  for (auto& [size, block] : by_size) {
    std::shuffle(block.begin(), block.end(), random);
    block = hosts_first(std::move(block));
    blocks.push_back(&block);
  }
  std::shuffle(blocks.begin(), blocks.end(), random);
  cases.clear();
  for (const Cases* block : blocks) append(cases, *block);
}

}  // namespace breakeven
