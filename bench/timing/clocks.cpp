#include "bench/timing/clocks.h"

#include <cstdlib>
#include <filesystem>
#include <thread>

#include "support/process/clock.h"
#include "support/statistics.h"

namespace breakeven {

double clock_cost_seconds() {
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

// A sleep ends up to 0.1 ms late, so the last stretch is spun.
void wait_until(CallClock::time_point start) {
  std::this_thread::sleep_until(start - std::chrono::microseconds(150));
  while (CallClock::now() < start) {
  }
}

double thread_cpu_seconds() { return clock_seconds(CLOCK_THREAD_CPUTIME_ID); }

void ProcessCpuClock::find_threads() {
  threads_.clear();
  std::error_code no_proc;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", no_proc)) {
    // Linux's number for a thread's clock, as pthread_getcpuclockid makes it.
    const auto thread = std::strtoul(task.path().filename().c_str(), nullptr, 10);
    threads_.push_back(static_cast<clockid_t>(~thread << 3 | 6));
  }
}

double ProcessCpuClock::seconds() const {
  for (const clockid_t thread : threads_) clock_seconds(thread);
  return clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
}

}  // namespace breakeven
