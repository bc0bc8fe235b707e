// Choosing among ways to run something by timing them. Every kernel and path is tuned with this.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>

namespace breakeven {

/// What a trial gives for a candidate that cannot run.
inline constexpr double cannot_run = HUGE_VAL;

struct TuningEffort {
  /// No new candidate is tried once so many have run, or their times add up to `budget_us`.
  std::size_t most_candidates = SIZE_MAX;
  double budget_us = HUGE_VAL;
  /// The last candidate is tried only where no other runs.
  bool last_is_fallback = false;
  /// The trials of every candidate, and of those that are close to the best.
  int least_rounds = 1;
  int rounds = 3;
  /// A candidate that should win unless a core is busy. While it loses, it gets further rounds.
  std::size_t favourite = SIZE_MAX;
};

/// The first of `count` candidates that is within 3% of the fastest, so that noise does not change
/// the choice. Trials are interleaved, and since other load only slows one, a candidate counts with
/// its best. One that throws DeviceError is passed over; where none runs, that error is thrown.
std::size_t fastest_candidate(std::size_t count, const std::function<double(std::size_t)>& trial_us,
                              const TuningEffort& effort = {});

/// The median of up to `most_calls`, which end after `timed_us`. Calls that do not count come
/// first: at least one, for a driver to compile, or else those of `warm_us`.
double typical_call_us(const std::function<void()>& call, std::size_t most_calls, double timed_us,
                       double warm_us = 0);

}  // namespace breakeven
