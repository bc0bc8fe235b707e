// What the cases `relu`, `sigmoid` and `multiply_add` do, which their timing and their use agree
// on.
#pragma once

#include <array>
#include <cstdint>

namespace breakeven {

/// In the first cache, the second, the last, and about beyond it.
inline constexpr std::array<std::int64_t, 4> operator_sizes = {16 << 10, 256 << 10, 4 << 20,
                                                               32 << 20};

/// A device runs the kernel this often before the host waits, as it would a model's operators.
inline constexpr int operator_launches = 16;

/// `multiply_add` repeats x * factor + (1 - factor), which leads to 1 from anywhere.
inline constexpr int multiply_adds_a_value = 256;
inline constexpr float multiply_add_factor = 0.995F;

}  // namespace breakeven
