// The CPU kernels of one instruction set: table_for<CpuKernels>(best_set()).
#pragma once

#include <cstddef>

#include "kernels/cpu/instruction_set.h"

namespace breakeven {

/// Stream s of a batch has its input at `x + s * x_stride` and its output at `out + s *
/// out_stride`.
struct Streams {
  int count;
  std::ptrdiff_t x_stride;
  std::ptrdiff_t out_stride;
};

/// The arguments are those of <breakeven/sgemv.h>, with every size at least 1.
using DenseKernel = void(float* out, const float* weights, int rows, int cols, int col_stride,
                         const float* x);
using SparseKernel = void(float* out, const float* weights, int rows, const int* idx,
                          const float* x);

/// None of them allocates or keeps state. `dense_batch` takes about 32 KiB of stack.
struct CpuKernels {
  DenseKernel* dense;
  SparseKernel* sparse;
  void (*dense_batch)(float* out, const float* weights, int rows, int cols, int col_stride,
                      const float* x, const Streams& streams);
  void (*sparse_batch)(float* out, const float* weights, int rows, const int* idx, const float* x,
                       const Streams& streams);
  /// LPCNet's loop order. Take these from the table of lpcnet_set().
  DenseKernel* lpcnet_dense;
  SparseKernel* lpcnet_sparse;
  /// Adds up `count` floats: the least that a kernel could do with its weights.
  float (*sum)(const float* values, std::size_t count);
};

}  // namespace breakeven
