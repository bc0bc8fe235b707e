// The float32 kernels of one instruction set: table_for<CpuKernels>(best_set()).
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

/// The same for weights in any format.
using DenseProduct = void(float* out, const void* weights, int rows, int cols, int col_stride,
                          const float* x);
using SparseProduct = void(float* out, const void* weights, int rows, int cols, const int* idx,
                           const float* x);
using DenseBatchProduct = void(float* out, const void* weights, int rows, int cols, int col_stride,
                               const float* x, const Streams& streams);
using SparseBatchProduct = void(float* out, const void* weights, int rows, int cols, const int* idx,
                                const float* x, const Streams& streams);

struct StreamKernels {
  DenseProduct* dense;
  SparseProduct* sparse;
};

/// What each format has. The sparse ones are null for a format that cannot be sparse.
struct ProductKernels {
  StreamKernels one_stream;
  DenseBatchProduct* dense_batch;
  SparseBatchProduct* sparse_batch;
};

/// For float32. None of them allocates or keeps state. A dense batch takes about 32 KiB of stack.
struct CpuKernels {
  ProductKernels products;
  /// For aligned weights that are in the L1 cache already, and so are not copied.
  DenseBatchProduct* near_batch;
  /// LPCNet's loop order, as it is built with and without fused multiply-adds. Take these from the
  /// table of lpcnet_set().
  StreamKernels lpcnet_fused;
  StreamKernels lpcnet_unfused;
  /// breakeven_sparse_sgemv8x4.
  void (*sparse_8x4)(float* out, const float* weights, const int* idx, int rows, const float* x);
  /// Adds up `count` floats: the least that a kernel could do with its weights.
  float (*sum)(const float* values, std::size_t count);
};

}  // namespace breakeven
