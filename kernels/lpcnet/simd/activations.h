// The frame's activations. Each is written over exp, with its divisions merged: a division costs
// as much as a whole exp.
#pragma once

#include <cstdint>

#include "kernels/cpu/simd/vector.h"
#include "kernels/lpcnet/network.h"

namespace breakeven {
namespace {

/// exp(scale x), within 2e-7 of itself. The argument is held to [-40, 40], so that two results
/// can be multiplied.
[[gnu::always_inline]] inline Vector scaled_exp(Vector x, float scale) {
  using Bits = xsimd::batch<std::int32_t, Arch>;
  const Vector limit(40 / (scale < 0 ? -scale : scale));
  x = xsimd::min(xsimd::max(x, -limit), limit);
  // Adding this rounds to a whole number, and leaves its biased exponent in the lowest bits.
  const Vector rounder(0x1.8p23F + 127);
  const Vector to_base_2(scale * 1.44269504F);
  const Vector whole = xsimd::fma(x, to_base_2, rounder);
  const Vector rest = xsimd::fma(x, to_base_2, rounder - whole);
  // The minimax polynomial of 2^rest on [-0.5, 0.5].
  Vector power = xsimd::fma(rest, Vector(1.32764719e-3F), Vector(9.67554133e-3F));
  power = xsimd::fma(rest, power, Vector(5.55071327e-2F));
  power = xsimd::fma(rest, power, Vector(2.40221197e-1F));
  power = xsimd::fma(rest, power, Vector(6.93146967e-1F));
  power = xsimd::fma(rest, power, Vector(1.00000007F));
  const Bits exponent = Bits(__builtin_bit_cast(Bits::register_type, whole.data)) << 23;
  return power * Vector(__builtin_bit_cast(Vector::register_type, exponent.data));
}

// xsimd's own changed its name after version 8.
[[gnu::always_inline]] inline float lane_sum(Vector vector) {
  float values[lanes];
  store(values, vector);
  BREAKEVEN_UNROLL
  for (int i = lanes - 1; i > 0; --i) values[i / 2] += values[i];
  return values[0];
}

inline void apply_tanh(float* values, int count) {
  for (int i = 0; i < count; i += lanes) {
    const Vector e = scaled_exp(load(values + i), -2);
    store(values + i, (1.0F - e) / (1.0F + e));
  }
}

// Two passes, since the processor cannot overlap enough chains of two exps and two divisions.
template <int units, typename Input>
[[gnu::always_inline]] inline void update_gru(float* state, const float* recur,
                                              const Input& input) {
  alignas(64) float candidate_sums[units];
  for (int i = 0; i < units; i += lanes) {
    const Vector e_r = scaled_exp(input(units + i) + load(recur + units + i), -1);
    store(candidate_sums + i, input(2 * units + i) + load(recur + 2 * units + i) / (1.0F + e_r));
  }
  // With z = 1 / (1 + e_z) and candidate = (1 - e_c) / (1 + e_c):
  for (int i = 0; i < units; i += lanes) {
    const Vector e_z = scaled_exp(input(i) + load(recur + i), -1);
    const Vector e_c = scaled_exp(load(candidate_sums + i), -2);
    const Vector below_c = 1.0F + e_c;
    const Vector above = xsimd::fma(load(state + i), below_c, e_z * (1.0F - e_c));
    store(state + i, above / xsimd::fma(e_z, below_c, below_c));
  }
}

inline void update_a(float* state, const float* recur, const float* frame_input,
                     const float* const* table_rows) {
  update_gru<lpcnet::units_a>(
      state, recur, [=, a = table_rows[0], b = table_rows[1], c = table_rows[2]](int i) {
        return (load(frame_input + i) + load(a + i)) + (load(b + i) + load(c + i));
      });
}

inline void update_b(float* state, const float* recur, const float* input) {
  update_gru<lpcnet::units_b>(state, recur, [=](int i) { return load(input + i); });
}

inline void start_recurrent_a(float* recur, const float* diagonal, const float* bias,
                              const float* state) {
  for (int gate = 0; gate < 3 * lpcnet::units_a; gate += lpcnet::units_a) {
    for (int i = 0; i < lpcnet::units_a; i += lanes) {
      store(recur + gate + i,
            xsimd::fma(load(diagonal + gate + i), load(state + i), load(bias + gate + i)));
    }
  }
}

// The factors bound the logits, so the softmax need not look for the largest.
inline void weigh_levels(float* shares, float* totals, const float* sums, const float* factors,
                         float sharpening) {
  using lpcnet::levels;
  for (int i = 0; i < levels; i += lanes) {
    const Vector e_1 = scaled_exp(load(sums + i), -2);
    const Vector e_2 = scaled_exp(load(sums + levels + i), -2);
    const Vector below_1 = 1.0F + e_1;
    const Vector below_2 = 1.0F + e_2;
    const Vector above = xsimd::fma(load(factors + i) * (1.0F - e_1), below_2,
                                    load(factors + levels + i) * (1.0F - e_2) * below_1);
    store(shares + i, above / (below_1 * below_2));
  }
  Vector sum(0.0F);
  for (int i = 0; i < levels; i += lanes) {
    const Vector share = scaled_exp(load(shares + i) * sharpening, 1);
    store(shares + i, share);
    sum += share;
  }
  const Vector floor(lpcnet::probability_floor * lane_sum(sum));
  for (int first = 0; first < block_rows; first += lanes) {
    Vector total(0.0F);
    for (int i = first; i < levels; i += block_rows) {
      const Vector share = xsimd::max(load(shares + i) - floor, Vector(0.0F));
      store(shares + i, share);
      total += share;
    }
    store(totals + first, total);
  }
}

}  // namespace
}  // namespace breakeven
