// The periods that timing runs for a workload, whose calls in one period may be fractions.
#pragma once

#include <vector>

#include "breakeven/workload.h"

namespace breakeven {

/// A run of periods, repeated, whose mean is the workload's period within 2% of its arithmetic, its
/// calls and its bytes.
struct PeriodCycle {
  /// The calls of each step in each kind of period, the busiest first. The last may have none.
  std::vector<std::vector<int>> kinds;
  /// The kind of each period in turn.
  std::vector<int> periods;
};

/// The shortest such cycle. Rare steps fall into the same periods, as in a program with one clock,
/// and those are evenly spread. Throws InputError where it would take over 1,000 round trips.
PeriodCycle cycle_of(const Workload& workload);

}  // namespace breakeven
