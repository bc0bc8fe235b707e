// Wall-clock time, for tuning passes and for the steps of a call.
#pragma once

#include <chrono>

namespace breakeven {

class Stopwatch {
 public:
  [[nodiscard]] double elapsed_us() const {
    return std::chrono::duration<double, std::micro>(Clock::now() - start_).count();
  }

  /// The time so far; the watch starts again.
  double lap_us() {
    const double time_us = elapsed_us();
    start_ = Clock::now();
    return time_us;
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace breakeven
