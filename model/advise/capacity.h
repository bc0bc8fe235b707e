// How many streams a path holds in real time.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "breakeven/advice.h"
#include "model/predict/profile_data.h"

namespace breakeven {

/// The most streams that are finished within a period, in 99 periods of 100.
struct HeldStreams {
  int streams = 0;
  /// From a bad tail (the 80th percentile) and the slow end of the time's interval, and the
  /// reverse.
  int low = 0;
  int high = 0;
  /// Memory, or the measurements, ended before the period did.
  bool or_more = false;
};

/// p99 / mean of those timings that nearly fill a period; {1} where none does. One
/// timing's p99 is decided by one or two interruptions, so a capacity rests on their median.
std::vector<double> tail_factors(const std::vector<Timing>& timings, double period_us);

/// `time_at` gives the mean time of a period, or nothing for a count that cannot be answered.
HeldStreams held_streams(const std::function<std::optional<PathTime>(int)>& time_at,
                         const std::vector<double>& tails, double period_us);

}  // namespace breakeven
