// Clocks, read as seconds.
#pragma once

#include <ctime>

namespace breakeven {

/// 0 where it cannot be read.
inline double clock_seconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

/// For time limits.
inline double now_seconds() { return clock_seconds(CLOCK_MONOTONIC); }

}  // namespace breakeven
