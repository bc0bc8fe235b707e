// LPCNet's int8 arithmetic, one value at a time. Every path's kernel gives the bits that this does.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "breakeven/weight_format.h"

namespace breakeven::int8 {

/// A weight stands for 1/128 of its byte, and an input for 1/127 of its own.
inline constexpr float sum_unit = 128.0F * 127.0F;
inline constexpr float sum_scale = 1.0F / 128.0F / 127.0F;

/// x86 multiplies unsigned by signed bytes, so its inputs have this added, and AArch64's nothing.
#if defined(__x86_64__)
inline constexpr int input_offset = 127;
#else
inline constexpr int input_offset = 0;
#endif

/// x86 without VNNI adds the products of columns 2k and 2k+1 in 16 bits, which saturates. It never
/// does where the sum of the two weights is at most this in magnitude. Others take two passes.
inline constexpr int pair_limit = 129;

/// An input outside [-1, 1] saturates. What NaN gives is not specified.
inline int quantise(float x) {
  constexpr float least = input_offset != 0 ? 0 : -128;
  const float scaled = std::fma(127.0F, x, static_cast<float>(input_offset));
  return static_cast<int>(std::nearbyint(std::fmin(std::fmax(scaled, least), least + 255)));
}

/// What inputs up to this magnitude are divided by before they are rounded: the next power of two,
/// so that every processor and device divides exactly. NaN where that has no normal reciprocal.
inline float input_scale(float range) {
  constexpr std::uint32_t fraction = 0x7FFFFF;
  if (!(range <= 0x1p126F)) return NAN;
  const auto bits = std::bit_cast<std::uint32_t>(std::max(range, 0x1p-126F));
  return std::bit_cast<float>((bits + fraction) & ~fraction);
}

/// `out` after a call whose row has this sum. It is not specified where `out * sum_unit`, or that
/// and the sum, is no int32.
inline float accumulate(float out, std::int64_t sum) {
  const auto whole = static_cast<std::uint64_t>(std::llrint(out * sum_unit)) + sum;
  return static_cast<float>(static_cast<std::int32_t>(whole)) * sum_scale;
}

inline constexpr WeightFormat format = {
    .name = "int8",
    .bytes = 1,
    .block_rows = 8,
    .block_cols = 4,
    .has_sparse = true,
    .is_quantised = true,
    .encode =
        [](void* weights, const float* values, std::int64_t count) {
          std::transform(values, values + count, static_cast<std::int8_t*>(weights), [](float w) {
            return std::isnan(w) ? 0.0F : std::nearbyint(std::clamp(128 * w, -127.0F, 127.0F));
          });
        },
    .decode =
        [](float* values, const void* weights, std::int64_t count) {
          const auto* bytes = static_cast<const std::int8_t*>(weights);
          std::transform(bytes, bytes + count, values, [](float byte) { return byte / 128; });
        }};

}  // namespace breakeven::int8
