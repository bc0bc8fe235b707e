// The frame's activations. Each is written over exp, with its divisions merged: a division costs
// as much as a whole exp.
#pragma once

#include <cstdint>

#include "cases/lpcnet.h"
#include "kernels/lpcnet/simd/bundle.h"

namespace breakeven {
namespace {

using Wide = Bundle<4>;
using Sixteen = Bundle<16 / lanes>;

/// exp(scale x). The argument is held to [-40, 40], so that two results can be multiplied.
template <typename Values>
Values scaled_exp(const Values& unlimited, float scale) {
  const float limit = 40 / (scale < 0 ? -scale : scale);
  const Values x = at_most(at_least(unlimited, -limit), limit);
  // Adding this rounds to a whole number, and leaves its biased exponent in the lowest bits.
  constexpr float rounder = 0x1.8p23F + 127;
  const float to_base_2 = scale * 1.44269504F;
  const Values whole = multiply_add(x, to_base_2, rounder);
  const Values rest = multiply_add(x, to_base_2, rounder - whole);
  // The minimax polynomial of 2^rest on [-0.5, 0.5], within 8e-8.
  Values power = multiply_add(rest, 1.32764719e-3F, 9.67554133e-3F);
  power = multiply_add(rest, power, 5.55071327e-2F);
  power = multiply_add(rest, power, 2.40221197e-1F);
  power = multiply_add(rest, power, 6.93146967e-1F);
  power = multiply_add(rest, power, 1.00000007F);
  return power * Values::of([&](int i) {
           using Bits = xsimd::batch<std::int32_t, Arch>;
           const Bits bits = Bits(__builtin_bit_cast(Bits::register_type, whole[i].data)) << 23;
           return Vector(__builtin_bit_cast(Vector::register_type, bits.data));
         });
}

// xsimd's own changed its name after version 8.
inline float lane_sum(Vector vector) {
  float values[lanes];
  store(values, vector);
  BREAKEVEN_UNROLL
  for (int i = lanes - 1; i > 0; --i) values[i / 2] += values[i];
  return values[0];
}

[[gnu::flatten]] inline void apply_tanh(float* values, int count) {
  for (int i = 0; i < count; i += Wide::floats) {
    const Wide e = scaled_exp(Wide::at(values + i), -2);
    ((1 - e) / (1 + e)).store_at(values + i);
  }
}

// One exp a pass, which is what the registers hold.
template <int units, typename Values, typename Input>
void update_gru(float* state, const float* recur, const Input& input) {
  alignas(64) float exps[2 * units];
  for (int i = 0; i < 2 * units; i += Values::floats) {
    scaled_exp(input(i) + Values::at(recur + i), -1).store_at(exps + i);
  }
  float* const candidates = exps + units;
  for (int i = 0; i < units; i += Values::floats) {
    const Values e_r = Values::at(exps + units + i);
    (input(2 * units + i) + Values::at(recur + 2 * units + i) / (1 + e_r)).store_at(candidates + i);
  }
  // With z = 1 / (1 + e_z) and candidate = (1 - e_c) / (1 + e_c):
  for (int i = 0; i < units; i += Values::floats) {
    const Values e_c = scaled_exp(Values::at(candidates + i), -2);
    const Values e_z = Values::at(exps + i);
    const Values below_c = 1 + e_c;
    const Values above = multiply_add(Values::at(state + i), below_c, e_z * (1 - e_c));
    (above / multiply_add(e_z, below_c, below_c)).store_at(state + i);
  }
}

[[gnu::flatten]] inline void update_a(float* state, const float* recur, const float* frame_input,
                                      const float* const* table_rows) {
  update_gru<lpcnet::units_a, Wide>(
      state, recur, [=, a = table_rows[0], b = table_rows[1], c = table_rows[2]](int i) {
        return Wide::at(frame_input + i) + Wide::at(a + i) + Wide::at(b + i) + Wide::at(c + i);
      });
}

[[gnu::flatten]] inline void update_b(float* state, const float* recur, const float* input) {
  update_gru<lpcnet::units_b, Sixteen>(state, recur, [=](int i) { return Sixteen::at(input + i); });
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
[[gnu::flatten]] inline void weigh_levels(float* shares, float* totals, const float* sums,
                                          const float* factors, float sharpening) {
  using lpcnet::levels;
  alignas(64) float exps[2 * levels];
  for (int i = 0; i < 2 * levels; i += Wide::floats) {
    scaled_exp(Wide::at(sums + i), -2).store_at(exps + i);
  }
  for (int i = 0; i < levels; i += lanes) {
    const Vector e_1 = load(exps + i);
    const Vector e_2 = load(exps + levels + i);
    const Vector above = xsimd::fma(load(factors + i) * (1.0F - e_1), 1.0F + e_2,
                                    load(factors + levels + i) * (1.0F - e_2) * (1.0F + e_1));
    store(shares + i, above / ((1.0F + e_1) * (1.0F + e_2)));
  }
  Vector sum(0.0F);
  for (int i = 0; i < levels; i += Wide::floats) {
    const Wide share = scaled_exp(Wide::at(shares + i) * sharpening, 1);
    share.store_at(shares + i);
    sum += (share[0] + share[1]) + (share[2] + share[3]);
  }
  const Sixteen floor = lpcnet::probability_floor * lane_sum(sum);
  Sixteen total = 0;
  for (int i = 0; i < levels; i += Sixteen::floats) {
    const Sixteen share = at_least(Sixteen::at(shares + i) - floor, 0);
    share.store_at(shares + i);
    total = total + share;
  }
  total.store_at(totals);
}

}  // namespace
}  // namespace breakeven
