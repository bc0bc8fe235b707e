// The clocks that time a call.
#pragma once

#include <chrono>
#include <thread>

#include "support/files.h"
#include "support/process/clock.h"
#include "support/statistics.h"

namespace breakeven {

using CallClock = std::chrono::steady_clock;

inline double seconds_between(CallClock::time_point start, CallClock::time_point end) {
  return std::chrono::duration<double>(end - start).count();
}

/// What one reading of CallClock adds to an interval.
inline double clock_cost_seconds() {
  static const double cost = [] {
    constexpr int readings = 32;
    std::vector<double> costs;
    while (costs.size() < 31) {
      const auto start = CallClock::now();
      auto end = start;
      for (int i = 0; i < readings; ++i) end = CallClock::now();
      costs.push_back(seconds_between(start, end) / readings);
    }
    return median(costs);
  }();
  return cost;
}

/// A sleep ends up to 0.1 ms late, so the last stretch is spun.
inline void wait_until(CallClock::time_point start) {
  std::this_thread::sleep_until(start - std::chrono::microseconds(150));
  while (CallClock::now() < start) {
  }
}

inline double thread_cpu_seconds() { return clock_seconds(CLOCK_THREAD_CPUTIME_ID); }

/// The CPU time of all threads. Linux brings a running thread's share up to date only at its ticks,
/// milliseconds apart, or when that thread's own clock is read: so this reads each.
class ProcessCpuClock {
 public:
  /// Learns which threads there are. One that starts later is still counted, from tick to tick.
  void find_threads() {
    threads_.clear();
    // Linux's number for a thread's clock, as pthread_getcpuclockid makes it.
    for (const auto& task : folder_entries("/proc/self/task"))
      threads_.push_back(static_cast<clockid_t>(~std::stoul(task.filename()) << 3 | 6));
  }

  [[nodiscard]] double seconds() const {
    for (const clockid_t thread : threads_) clock_seconds(thread);
    return clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
  }

 private:
  std::vector<clockid_t> threads_;
};

}  // namespace breakeven
