// What the commands share that call a driver in a child process.
#pragma once

namespace breakeven {

/// A driver that is silent for this long has hung. One kernel can take a minute to compile.
inline constexpr double driver_hang_seconds = 120;

inline constexpr const char* device_option_help =
    "An index or a part of a name from 'breakeven devices' (default: the best GPU)";

}  // namespace breakeven
