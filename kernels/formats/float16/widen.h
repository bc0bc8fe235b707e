// A vector of float16 weights as float32.
#pragma once

#include <cstdint>

#include "kernels/cpu/simd/vector.h"

namespace breakeven {
namespace {

struct Float16 {
  using Stored = std::uint16_t;

  [[gnu::always_inline]] static Vector widen(const Stored* weights) {
#if BREAKEVEN_VECTOR_BITS == 512
    return _mm512_cvtph_ps(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(weights)));
#elif BREAKEVEN_VECTOR_BITS == 256
    return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(weights)));
#elif defined(__x86_64__)
    // As float16::widen, which never computes with a subnormal float32.
    using Bits [[gnu::vector_size(16)]] = std::int32_t;
    const auto upper = Bits(_mm_unpacklo_epi16(_mm_setzero_si128(), _mm_loadu_si64(weights)));
    const Bits size = (upper & 0x7FFF0000) >> 3;
    constexpr int rebias = (127 - 15) << 23;
    const Bits normal = size + rebias + ((size >= 31 << 23) & rebias);
    const auto subnormal = Bits(_mm_cvtepi32_ps(__m128i(size)) * 0x1p-37F);
    return __m128((size < 1 << 23 ? subnormal : normal) | (upper & INT32_MIN));
#else
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(weights)));
#endif
  }
};

}  // namespace
}  // namespace breakeven
