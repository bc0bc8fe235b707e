// The clocks that time a call.
#pragma once

#include <chrono>
#include <ctime>
#include <vector>

namespace breakeven {

using CallClock = std::chrono::steady_clock;

inline double seconds_between(CallClock::time_point start, CallClock::time_point end) {
  return std::chrono::duration<double>(end - start).count();
}

/// What one reading of CallClock adds to an interval.
double clock_cost_seconds();

/// Sleeps, and is not late.
void wait_until(CallClock::time_point start);

double thread_cpu_seconds();

/// The CPU time of all threads. Linux brings a running thread's share up to date only at its ticks,
/// milliseconds apart, or when that thread's own clock is read: so this reads each.
class ProcessCpuClock {
 public:
  /// Learns which threads there are. One that starts later is still counted, from tick to tick.
  void find_threads();
  [[nodiscard]] double seconds() const;

 private:
  std::vector<clockid_t> threads_;
};

}  // namespace breakeven
