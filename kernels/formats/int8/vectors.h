// The few operations on vectors that the int8 kernels are made of. xsimd 8 has no dot products.
//
//   dot(sums, inputs, weights)   adds to each lane the four products of its bytes
//   rounded(values)              to nearest even
//   quantised(x)                 a lane for each input, yet to be saturated by `packed`
//   packed(a, b, c, d)           the lanes of all four as bytes, in order
//   load_first, store_first      fewer floats than a vector has, touching no others
#pragma once

#include <cstdint>
#include <cstring>

#if defined(__x86_64__)
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

#include "kernels/cpu/simd/constants.h"

namespace breakeven {
namespace {

constexpr int lanes = base_set(this_set) == InstructionSet::avx512 ? 16
                      : base_set(this_set) == InstructionSet::avx2 ? 8
                                                                   : 4;
constexpr bool has_dot_instruction = this_set != base_set(this_set);
/// These add each two products in 16 bits. See `int8::pair_limit`.
constexpr bool pairs_saturate =
    this_set == InstructionSet::avx2 || this_set == InstructionSet::avx512;

/// Unsigned, so that sums wrap around.
using Words [[gnu::vector_size(4 * lanes)]] = std::uint32_t;
using SignedWords [[gnu::vector_size(4 * lanes)]] = std::int32_t;
using Reals [[gnu::vector_size(4 * lanes)]] = float;

/// Calls `body` with 0 to `count` - 1, in line, so that arrays of vectors become registers. With
/// BREAKEVEN_UNROLL on a loop of one turn, g++ 12 would unroll the loop around it.
template <int count, typename Body>
[[gnu::always_inline, gnu::flatten]] inline void each(const Body& body) {
  if constexpr (count > 0) {
    each<count - 1>(body);
    body(count - 1);
  }
}

template <typename Value>
[[gnu::always_inline]] inline Value read(const void* from) {
  Value value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename Value>
[[gnu::always_inline]] inline void write(void* to, Value value) {
  std::memcpy(to, &value, sizeof value);
}

/// Four inputs in every lane.
[[gnu::always_inline]] inline Words repeated(const std::uint8_t* inputs) {
  return Words{} + read<std::uint32_t>(inputs);
}

#if defined(__AVX512F__)

[[gnu::always_inline]] inline Words dot(Words sums, Words inputs, Words weights) {
#if defined(__AVX512VNNI__) && !defined(__clang__)
  // With the intrinsic, g++ 12 keeps each sum twice and runs out of registers.
  asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(inputs), "vm"(weights));
  return sums;
#elif defined(__AVX512VNNI__)
  return Words(_mm512_dpbusd_epi32(__m512i(sums), __m512i(inputs), __m512i(weights)));
#else
  const __m512i pairs = _mm512_maddubs_epi16(__m512i(inputs), __m512i(weights));
  return sums + Words(_mm512_madd_epi16(pairs, _mm512_set1_epi16(1)));
#endif
}

[[gnu::always_inline]] inline Words rounded(Reals values) {
  return Words(_mm512_cvtps_epi32(values));
}

[[gnu::always_inline]] inline Words quantised(Reals x) {
  const Reals unit = _mm512_set1_ps(127);
  return rounded(_mm512_min_ps(_mm512_fmadd_ps(x, unit, unit), _mm512_set1_ps(255)));
}

[[gnu::always_inline]] inline Words packed(Words a, Words b, Words c, Words d) {
  const __m512i bytes = _mm512_packus_epi16(_mm512_packs_epi32(__m512i(a), __m512i(b)),
                                            _mm512_packs_epi32(__m512i(c), __m512i(d)));
  return __builtin_shufflevector(Words(bytes), Words(bytes), 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14,
                                 3, 7, 11, 15);
}

[[gnu::always_inline]] inline Reals load_first(const float* from, int count) {
  return _mm512_maskz_loadu_ps((1U << count) - 1, from);
}

[[gnu::always_inline]] inline void store_first(float* to, Reals values, int count) {
  _mm512_mask_storeu_ps(to, (1U << count) - 1, values);
}

[[gnu::always_inline]] inline bool is_zero(Words words) {
  return _mm512_test_epi32_mask(__m512i(words), __m512i(words)) == 0;
}

#else

#if defined(__AVX2__)

[[gnu::always_inline]] inline Words dot(Words sums, Words inputs, Words weights) {
#if defined(__AVXVNNI__) && !defined(__clang__)
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(inputs), "xm"(weights));
  return sums;
#elif defined(__AVXVNNI__)
  return Words(_mm256_dpbusd_avx_epi32(__m256i(sums), __m256i(inputs), __m256i(weights)));
#else
  const __m256i pairs = _mm256_maddubs_epi16(__m256i(inputs), __m256i(weights));
  return sums + Words(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
#endif
}

[[gnu::always_inline]] inline Words rounded(Reals values) {
  return Words(_mm256_cvtps_epi32(values));
}

[[gnu::always_inline]] inline Words quantised(Reals x) {
  const Reals unit = _mm256_set1_ps(127);
  return rounded(_mm256_min_ps(_mm256_fmadd_ps(x, unit, unit), _mm256_set1_ps(255)));
}

[[gnu::always_inline]] inline Words packed(Words a, Words b, Words c, Words d) {
  const __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32(__m256i(a), __m256i(b)),
                                            _mm256_packs_epi32(__m256i(c), __m256i(d)));
  return __builtin_shufflevector(Words(bytes), Words(bytes), 0, 4, 1, 5, 2, 6, 3, 7);
}

[[gnu::always_inline]] inline bool is_zero(Words words) {
  return _mm256_testz_si256(__m256i(words), __m256i(words)) != 0;
}

#elif defined(__x86_64__)

// SSE2 multiplies only 16-bit numbers: first the even bytes, and then the odd ones.
[[gnu::always_inline]] inline Words dot(Words sums, Words inputs, Words weights) {
  const __m128i even = _mm_srai_epi16(_mm_slli_epi16(__m128i(weights), 8), 8);
  const __m128i odd = _mm_srai_epi16(__m128i(weights), 8);
  return sums + Words(_mm_madd_epi16(even, __m128i(inputs & 0x00FF00FFU))) +
         Words(_mm_madd_epi16(odd, _mm_srli_epi16(__m128i(inputs), 8)));
}

[[gnu::always_inline]] inline Words rounded(Reals values) { return Words(_mm_cvtps_epi32(values)); }

// The product is exact in float64, so this rounds as a fused multiply-add does.
[[gnu::always_inline]] inline Words quantised(Reals x) {
  const auto scaled = [](Reals two) { return _mm_cvtpd_ps(_mm_cvtps_pd(two) * 127.0 + 127.0); };
  const Reals all = _mm_movelh_ps(scaled(x), scaled(_mm_movehl_ps(x, x)));
  return rounded(_mm_min_ps(all, _mm_set1_ps(255)));
}

[[gnu::always_inline]] inline Words packed(Words a, Words b, Words c, Words d) {
  return Words(_mm_packus_epi16(_mm_packs_epi32(__m128i(a), __m128i(b)),
                                _mm_packs_epi32(__m128i(c), __m128i(d))));
}

#else

[[gnu::always_inline]] inline Words dot(Words sums, Words inputs, Words weights) {
  const auto q = int8x16_t(inputs);
  const auto w = int8x16_t(weights);
#if defined(__ARM_FEATURE_DOTPROD)
  return Words(vdotq_s32(int32x4_t(sums), q, w));
#else
  const int16x8_t pairs = vpaddq_s16(vmull_s8(vget_low_s8(q), vget_low_s8(w)), vmull_high_s8(q, w));
  return Words(vpadalq_s16(int32x4_t(sums), pairs));
#endif
}

[[gnu::always_inline]] inline Words rounded(Reals values) {
  return Words(vcvtnq_s32_f32(float32x4_t(values)));
}

[[gnu::always_inline]] inline Words quantised(Reals x) { return rounded(x * 127.0F); }

[[gnu::always_inline]] inline Words packed(Words a, Words b, Words c, Words d) {
  const auto halves = [](Words low, Words high) {
    return vqmovn_high_s32(vqmovn_s32(int32x4_t(low)), int32x4_t(high));
  };
  return Words(vqmovn_high_s16(vqmovn_s16(halves(a, b)), halves(c, d)));
}

#endif

[[gnu::always_inline]] inline Reals load_first(const float* from, int count) {
  Reals values{};
  each<lanes - 1>([&](int i) {
    if (i < count) values[i] = from[i];
  });
  return values;
}

[[gnu::always_inline]] inline void store_first(float* to, Reals values, int count) {
  each<lanes - 1>([&](int i) {
    if (i < count) to[i] = values[i];
  });
}

#endif

}  // namespace
}  // namespace breakeven
