// The int8 kernels of one instruction set: dot_table_for<Int8Kernels>(best_dot_set()).
#pragma once

#include <cstdint>

#include "kernels/cpu/kernels.h"

namespace breakeven {

/// None of them allocates or keeps state. One stream takes about 10 KiB of stack, and a batch 75.
struct Int8Kernels {
  ProductKernels products;
  /// Opus's form: out = sum * scale. `idx` is null for a dense matrix.
  void (*scaled)(float* out, const void* weights, const int* idx, const float* scale, int rows,
                 int cols, const float* x);
  /// LPCNet's loop, in the sets that `lpcnet_int8_set` can name.
  StreamKernels lpcnet;
  /// `int8::quantise` and `int8::accumulate` for whole arrays.
  void (*quantise)(std::uint8_t* bytes, const float* x, std::size_t count);
  void (*accumulate)(float* out, const std::int32_t* sums, std::size_t count);
};

/// LPCNet's fastest build. Its one chain of sums gains by NEON's dot product, and loses by VNNI's,
/// which takes several cycles.
inline InstructionSet lpcnet_int8_set() {
  return has_set(InstructionSet::neon_dot) ? InstructionSet::neon_dot : lpcnet_set();
}

}  // namespace breakeven
