// The one rule that ranks paths, and the one that gives the verdict.
#pragma once

#include <cmath>

#include "breakeven/advice.h"

namespace breakeven {

/// Far from the data a time is the work over a measured throughput, so its error stops growing at
/// this many doublings.
inline constexpr double most_doubt_of_throughput = 1.25;

/// By how much the offload is ahead.
struct Lead {
  /// log2(CPU time / offload time): above 0 where offloading pays.
  double doublings = 0;
  /// The doublings that bound 90% of that ratio's error, towards a tie.
  double margin = 0;
  bool extrapolated = false;

  [[nodiscard]] Verdict verdict() const {
    if (!(std::abs(doublings) > margin)) return Verdict::too_close;
    return doublings > 0 ? Verdict::offload : Verdict::cpu;
  }
};

Lead lead_of(const PathTime& cpu, const PathTime& offload);

/// `cpu` or `offload` where the interval of the times' ratio excludes 1, else `too_close`.
inline Verdict compare_times(const PathTime& cpu, const PathTime& offload) {
  return lead_of(cpu, offload).verdict();
}

/// The path to take on one side, by `breakeven_rank`; empty where that side has no time.
std::optional<PathTime> side_leader(const std::vector<PathTime>& paths, bool offload);

/// `paths` must hold a CPU's time. `may_offload` is false where the device is no GPU.
Advice advice_of(std::vector<PathTime> paths, bool may_offload);

}  // namespace breakeven
