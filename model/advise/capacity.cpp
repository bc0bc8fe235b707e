#include "model/advise/capacity.h"

#include <algorithm>
#include <numeric>

#include "cases/lpcnet.h"
#include "support/statistics.h"

namespace breakeven {

std::vector<double> tail_factors(const std::vector<Timing>& timings, double period_us) {
  std::vector<double> tails;
  for (const Timing& timing : timings) {
    // An interruption is a larger share of a shorter time, and would count for too much.
    if (timing.time_us >= period_us / 4 && timing.time_us <= 2 * period_us)
      tails.push_back(std::max(1.0, timing.p99_us / timing.time_us));
  }
  return tails.empty() ? std::vector{1.0} : tails;
}

std::int64_t most_streams_measured(const SizeCurve& curve, double period_us) {
  std::int64_t most = 0;
  for (const auto& [streams, timing] : curve.points) {
    if (std::max(timing.p99_us, timing.time_us) <= period_us) most = streams;
  }
  return most;
}

Capacity capacity_of(const ProfileData& data, const WorkloadModel& model, const std::string& path,
                     double period_us) {
  constexpr int most_searched_streams = 1 << 20;  // Several times the most that a run measures.
  // The tails are those of all the path's work near 10 ms, where runs measure them. Were they to
  // depend on the workload, a further step could raise its capacity.
  const Operation operation = model.has_frames() ? Operation::lpcnet_frame : Operation::network;
  std::vector<Timing> timings;
  for (const auto& [id, timing] : data.cases) {
    if (id.operation == operation && id.path == path) timings.push_back(timing);
  }
  const std::vector<double> tails = tail_factors(timings, lpcnet_frame_us);
  const std::int64_t most =
      model.has_frames() ? model.measured(path)->largest_size() : most_searched_streams;
  std::map<int, std::optional<PathTime>> times;
  const auto at = [&](int streams) -> const std::optional<PathTime>& {
    const auto [found, is_new] = times.try_emplace(streams);
    if (is_new && streams <= most) found->second = model.time(path, streams);
    return found->second;
  };
  const auto last_that_holds = [&](double PathTime::*field, double tail) {
    const auto holds = [&](int streams) {
      return at(streams) && (*at(streams)).*field * tail <= period_us;
    };
    int low = 0;
    int high = 1;
    for (; holds(high); high *= 4) low = high;
    while (high - low > 1) {
      const int middle = std::midpoint(low, high);
      (holds(middle) ? low : high) = middle;
    }
    return low;
  };
  const int streams = last_that_holds(&PathTime::time_us, median(tails));
  return {path, streams,
          std::min(streams, last_that_holds(&PathTime::high_us, quantile(tails, 0.8))),
          std::max(streams, last_that_holds(&PathTime::low_us, quantile(tails, 0.2))),
          streams > 0 && !at(streams + 1)};
}

}  // namespace breakeven
