// Time limits, as seconds on one steady clock.
#pragma once

#include <chrono>

namespace breakeven {

inline double now_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace breakeven
