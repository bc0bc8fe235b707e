#include "model/advise/kernel_advice.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/advise/search.h"
#include "model/fit/fit.h"
#include "model/predict/selector.h"

namespace breakeven {
namespace {

std::optional<Phases> measured_phases(const Measurement& measurement) {
  const auto& counters = measurement.counters;
  for (const char* name : {"upload_us", "kernel_us", "download_us"}) {
    if (!counters.contains(name)) return {};
  }
  return Phases{counters.at("upload_us"), counters.at("kernel_us"), counters.at("download_us")};
}

void gather_sizes(KernelAdvice& advice, const Results& results) {
  const std::map<Case, Timing> timings = case_timings(results);
  std::map<std::int64_t, std::multimap<double, const Measurement*>> by_size;
  for (const Measurement& measurement : results.measurements) {
    const Case& id = measurement.id;
    if (id.operation != Operation::user) continue;
    advice.kernel = id.user.kernel;
    if (advice.curves.empty() || advice.curves.back().path != id.path)
      advice.curves.push_back({id.path});
    advice.curves.back().points.emplace(id.user.n, timings.at(id));
    by_size[id.user.n].emplace(timings.at(id).time_us, &measurement);
  }
  for (const auto& [n, fastest_first] : by_size) {
    SizeResult size{.n = n};
    for (const auto& [time_us, measurement] : fastest_first) {
      const std::string& path = measurement->id.path;
      const Timing& timing = timings.at(measurement->id);
      size.paths.push_back(
          {path, Io::staged, time_us, timing.low_us, timing.high_us, Source::measured});
      if (!is_offload(path)) {
        size.cpu = size.paths.back();
        size.cpu_cores = timing.host_cpu_us / time_us;
      } else if (size.offload.path.empty()) {
        size.offload = size.paths.back();
        size.phases = measured_phases(*measurement);
      }
    }
    if (size.cpu.path.empty() || size.offload.path.empty()) continue;
    size.verdict = compare_intervals(size.cpu, size.offload);
    advice.sizes.push_back(std::move(size));
  }
}

// Between two sizes, of which the upper has a clear winner.
SizeCrossing crossing_between(const std::vector<SizeCurve>& curves, const SizeResult& below,
                              const SizeResult& above) {
  const auto from = static_cast<double>(below.n);
  const auto places = [&](double PathTime::*cpu, double PathTime::*offload) {
    const auto lead = [&](double n) -> std::optional<Lead> {
      return Lead{
          std::log2(*fastest_at(curves, false, n).*cpu / *fastest_at(curves, true, n).*offload)};
    };
    const Search search{.from = from,
                        .to = static_cast<double>(above.n),
                        .step = 1.02,
                        .asked = from,
                        .lead = lead};
    const std::vector<double> found = search_crossover(search).crossings;
    return found.empty() ? std::vector{from} : found;
  };
  const std::vector<double> middle = places(&PathTime::time_us, &PathTime::time_us);
  SizeCrossing crossing{.n = middle[middle.size() / 2],
                        .offload_wins = above.verdict == Verdict::offload};
  crossing.low_n = crossing.high_n = crossing.n;
  for (const auto& ends : {places(&PathTime::low_us, &PathTime::high_us),
                           places(&PathTime::high_us, &PathTime::low_us)}) {
    crossing.low_n = std::min(crossing.low_n, ends.front());
    crossing.high_n = std::max(crossing.high_n, ends.back());
  }
  return crossing;
}

// Sizes that are too close to call are passed over, so that noise makes no crossing.
void find_size_crossings(KernelAdvice& advice) {
  const SizeResult* last_clear = nullptr;
  for (const SizeResult& size : advice.sizes) {
    if (size.verdict == Verdict::too_close) continue;
    const bool wins = size.verdict == Verdict::offload;
    if (last_clear != nullptr ? last_clear->verdict != size.verdict : wins) {
      const SizeResult& below = last_clear != nullptr ? *last_clear : advice.sizes.front();
      const SizeCrossing crossing = crossing_between(advice.curves, below, size);
      if (crossing.n > static_cast<double>(advice.sizes.front().n))
        advice.crossings.push_back(crossing);
      if (wins && !advice.break_even) advice.break_even = crossing;
    }
    last_clear = &size;
  }
}

// By the mean of the logarithm over the doublings, so that the many sizes near a crossing do not
// outvote the rest.
std::string best_mode(const KernelAdvice& advice) {
  const auto cost = [&](const SizeCurve& curve) {
    if (!is_offload(curve.path)) return HUGE_VAL;
    double sum = 0;
    double below = static_cast<double>(advice.sizes.front().n) / 2;
    for (const SizeResult& size : advice.sizes) {
      const auto n = static_cast<double>(size.n);
      const double doublings = std::log2(n / std::exchange(below, n));
      if (advice.break_even && size.verdict != Verdict::offload) continue;
      const SizeEstimate estimate = curve.at(n);
      sum += doublings * (std::log2(estimate.time.time_us) + estimate.doubt);
    }
    return sum;
  };
  return std::ranges::min_element(advice.curves, {}, cost)->path;
}

std::optional<MarginalCost> marginal_cost(const KernelAdvice& advice) {
  const SizeResult& last = advice.sizes.back();
  const SizeResult& before = advice.nearest(static_cast<double>(last.n) / 2);
  if (&before == &last) return {};
  const auto elements = static_cast<double>(last.n - before.n);
  const auto growth = [&](PathTime SizeResult::*side) {
    const PathTime& high = last.*side;
    const PathTime& low = before.*side;
    return PathTime{.time_us = (high.time_us - low.time_us) / elements,
                    .low_us = (high.low_us - low.high_us) / elements,
                    .high_us = (high.high_us - low.low_us) / elements};
  };
  const PathTime cpu = growth(&SizeResult::cpu);
  const PathTime offload = growth(&SizeResult::offload);
  if (cpu.time_us <= 0 || compare_intervals(cpu, offload) == Verdict::too_close) return {};
  MarginalCost cost{cpu.time_us, std::max(0.0, offload.time_us)};
  if (cost.offload_us < cost.cpu_us && last.speedup() < 1) {
    cost.meet_at_n = static_cast<double>(last.n) +
                     (last.offload.time_us - last.cpu.time_us) / (cost.cpu_us - cost.offload_us);
  }
  return cost;
}

}  // namespace

const SizeResult& KernelAdvice::nearest(double n) const {
  return *std::ranges::min_element(sizes, {}, [n](const SizeResult& size) {
    return std::abs(std::log(static_cast<double>(size.n) / n));
  });
}

const SizeResult& KernelAdvice::closest() const {
  return *std::ranges::min_element(
      sizes, {}, [](const SizeResult& size) { return std::abs(std::log(size.speedup())); });
}

const SizeResult& KernelAdvice::best_for_offload() const {
  return *std::ranges::max_element(sizes, {}, &SizeResult::speedup);
}

std::optional<KernelAdvice> advise_kernel(const Results& results) {
  KernelAdvice advice{.machine = results.machine, .notes = results.notes};
  gather_sizes(advice, results);
  if (advice.sizes.empty()) return {};
  find_size_crossings(advice);
  advice.mode = best_mode(advice);
  advice.marginal = marginal_cost(advice);
  if (results.machine.device_type == "cpu") return advice;
  const bool always_loses = std::ranges::all_of(
      advice.sizes, [](const SizeResult& size) { return size.verdict == Verdict::cpu; });
  advice.verdict = advice.break_even ? Verdict::offload
                   : always_loses    ? Verdict::cpu
                                     : Verdict::too_close;
  return advice;
}

}  // namespace breakeven
