// The vector type of the instruction set that this file is being compiled for. Only sources that
// breakeven_per_instruction_set builds may include it.
#pragma once

#include <cstddef>
#include <type_traits>
#include <xsimd/xsimd.hpp>

#include "kernels/cpu/simd/constants.h"

namespace breakeven {
namespace {

#if defined(__aarch64__)
using Arch = xsimd::neon64;
#else
using Arch = std::conditional_t<
    this_set == InstructionSet::avx512, xsimd::avx512bw,
    std::conditional_t<this_set == InstructionSet::avx2, xsimd::fma3<xsimd::avx2>, xsimd::sse2> >;
#endif

using Vector = xsimd::batch<float, Arch>;

constexpr int lanes = Vector::size;

[[gnu::always_inline]] inline Vector load(const float* from) {
  return Vector::load_unaligned(from);
}

[[gnu::always_inline]] inline void store(float* to, Vector value) { value.store_unaligned(to); }

}  // namespace
}  // namespace breakeven
