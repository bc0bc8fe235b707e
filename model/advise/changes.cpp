#include "model/advise/changes.h"

#include <algorithm>

#include "model/predict/network.h"

namespace breakeven {

std::vector<PathChange> path_changes(const Profile& before, const Profile& after) {
  // All cases of a run share the state of the machine, so no number of them averages this out.
  const double drift = std::log(1.05);
  struct Sums {
    double cases = 0;
    double logs = 0;
    double squares = 0;
    double own_spreads = 0;
  };
  std::map<std::pair<std::string, const WeightFormat*>, Sums> by_path;
  for (const auto& [id, earlier] : before.data().cases) {
    const Timing* later = after.data().timing(id);
    if (later == nullptr) continue;
    const double change = std::log(later->time_us / earlier.time_us);
    Sums& sums = by_path[{id.path, &main_format(id)}];
    sums.cases += 1;
    sums.logs += change;
    sums.squares += change * change;
    for (const Timing* timing : {&earlier, later})
      sums.own_spreads += std::pow(std::log(timing->high_us / timing->time_us), 2);
  }
  std::vector<PathChange> changes;
  for (const auto& [key, sums] : by_path) {
    const double mean = sums.logs / sums.cases;
    const double variance = (sums.squares - mean * sums.logs) / std::max(1.0, sums.cases - 1);
    // A few cases can agree by chance, so their scatter counts as no less than their repetitions'.
    const double spread = std::max(1.645 * 1.645 * variance, sums.own_spreads / sums.cases);
    const double half = std::hypot(std::sqrt(spread / sums.cases), drift);
    changes.push_back({key.first, key.second, static_cast<int>(sums.cases), std::exp(mean),
                       std::exp(mean - half), std::exp(mean + half)});
  }
  std::ranges::stable_sort(changes, std::greater(), [](const PathChange& change) {
    return std::pair(change.significant(), std::abs(std::log(change.ratio)));
  });
  return changes;
}

}  // namespace breakeven
