// bfloat16: the upper half of a float32.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace breakeven::bfloat16 {

/// To nearest even.
inline std::uint16_t narrow(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  if (std::isnan(value)) return (bits >> 16) | 0x40U;
  return (bits + 0x7FFFU + ((bits >> 16) & 1U)) >> 16;
}

inline float widen(std::uint16_t half) { return std::bit_cast<float>(std::uint32_t{half} << 16); }

}  // namespace breakeven::bfloat16
