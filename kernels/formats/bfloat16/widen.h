// A vector of bfloat16 weights as float32: each is the upper half of its lane.
#pragma once

#include <cstdint>

#include "kernels/cpu/simd/vector.h"

namespace breakeven {
namespace {

struct Bfloat16 {
  using Stored = std::uint16_t;

  [[gnu::always_inline]] static Vector widen(const Stored* weights) {
#if defined(__AVX512F__)
    const __m256i halves = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(weights));
    return __m512(_mm512_slli_epi32(_mm512_cvtepu16_epi32(halves), 16));
#elif defined(__AVX2__)
    const __m128i halves = _mm_loadu_si128(reinterpret_cast<const __m128i*>(weights));
    return __m256(_mm256_slli_epi32(_mm256_cvtepu16_epi32(halves), 16));
#elif defined(__x86_64__)
    return __m128(_mm_unpacklo_epi16(_mm_setzero_si128(), _mm_loadu_si64(weights)));
#else
    return vreinterpretq_f32_u32(vshll_n_u16(vld1_u16(weights), 16));
#endif
  }
};

}  // namespace
}  // namespace breakeven
