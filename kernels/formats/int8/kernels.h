// The int8 kernels of one instruction set: dot_table_for<Int8Kernels>(best_dot_set()).
#pragma once

#include <cstdint>

#include "kernels/cpu/kernels.h"

namespace breakeven {

/// None of them allocates or keeps state. One stream takes about 10 KiB of stack, and a batch 75.
struct Int8Kernels {
  ProductKernels products;
  /// For weights over `int8::pair_limit`. Null where `products` is right for those too.
  const ProductKernels* for_large_pairs;
  /// Opus's form: out = sum * scale. `idx` is null for a dense matrix.
  void (*scaled)(float* out, const void* weights, const int* idx, const float* scale, int rows,
                 int cols, const float* x);
  /// LPCNet's loop, in the sets that `lpcnet_int8_set` can name.
  StreamKernels lpcnet;
  /// `int8::quantise` and `int8::accumulate` for whole arrays.
  void (*quantise)(std::uint8_t* bytes, const float* x, std::size_t count);
  void (*accumulate)(float* out, const std::int32_t* sums, std::size_t count);
  /// NaN where there is one among the values.
  float (*largest_magnitude)(const float* x, int count);
  void (*multiply)(float* to, const float* x, float factor, int count);
  /// out = start + (sums - offsets) * factors * factor. `out` may be `start` or `sums`.
  void (*rescale)(float* out, const float* start, const float* sums, const float* offsets,
                  const float* factors, float factor, int count);
};

/// LPCNet's fastest build. Its one chain of sums gains by NEON's dot product, and loses by VNNI's,
/// which takes several cycles.
inline InstructionSet lpcnet_int8_set() {
  return has_set(InstructionSet::neon_dot) ? InstructionSet::neon_dot : lpcnet_set();
}

}  // namespace breakeven
