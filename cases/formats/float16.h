// IEEE 754 half precision: a sign, 5 bits of exponent and 10 of fraction.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace breakeven::float16 {

/// To nearest even.
inline std::uint16_t narrow(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t sign = (bits >> 16) & 0x8000U;
  const std::uint32_t size = bits & 0x7FFFFFFFU;
  if (std::isnan(value)) return sign | 0x7E00U;
  if (std::abs(value) >= 65520.0F) return sign | 0x7C00U;
  // From 0.5 on, a float32's last bit is worth as much as that of a subnormal half.
  if (std::abs(value) < 0x1p-14F) {
    return sign | (std::bit_cast<std::uint32_t>(std::abs(value) + 0.5F) & 0x7FFU);
  }
  return sign | ((size - ((127U - 15) << 23) + 0xFFFU + ((size >> 13) & 1U)) >> 13);
}

inline float widen(std::uint16_t half) {
  const std::uint32_t size = half & 0x7FFFU;
  const std::uint32_t exponent = size >= 0x7C00U ? 255 - 31 : 127 - 15;
  const float value = size < 0x400U ? static_cast<float>(size) * 0x1p-24F
                                    : std::bit_cast<float>((size << 13) + (exponent << 23));
  return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) | (half & 0x8000U) << 16);
}

}  // namespace breakeven::float16
