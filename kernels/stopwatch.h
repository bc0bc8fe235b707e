// Wall-clock time, for tuning passes and for the steps of a call.
#pragma once

#include <chrono>

namespace breakeven {

class Stopwatch {
 public:
  [[nodiscard]] double elapsed_us() const {
    return std::chrono::duration<double, std::micro>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace breakeven
