#include "kernels/cpu/one_core.h"

#include <algorithm>

#include "kernels/cpu/executor_of.h"

namespace breakeven {
namespace {

template <typename Function>
std::unique_ptr<Executor> each_stream(const Shape& shape, Function function) {
  if (shape.batch() == 1) return executor_of(function);
  return executor_of([=](float* out, const float* x) {
    for (std::ptrdiff_t s = 0; s < shape.batch(); ++s) {
      function(out + s * shape.rows(), x + s * shape.cols());
    }
  });
}

std::unique_ptr<Executor> stream_by_stream(const Matrix& matrix, DenseKernel* dense,
                                           SparseKernel* sparse) {
  const Shape& shape = matrix.shape;
  if (shape.is_sparse()) {
    return each_stream(shape, [=](float* out, const float* x) {
      sparse(out, matrix.weights, shape.rows(), matrix.idx, x);
    });
  }
  return each_stream(shape, [=](float* out, const float* x) {
    dense(out, matrix.weights, shape.rows(), shape.cols(), shape.stride(), x);
  });
}

void scalar_column(float* out, const float* weights, int rows, float factor) {
  for (int row = 0; row < rows; ++row) {
    out[row] += weights[row] * factor;
    asm volatile("");  // No compiler vectorises a loop that holds this, whatever its flags.
  }
}

void scalar_dense(float* out, const float* weights, int rows, int cols, int col_stride,
                  const float* x) {
  for (std::ptrdiff_t col = 0; col < cols; ++col) {
    scalar_column(out, weights + col * col_stride, rows, x[col]);
  }
}

void scalar_sparse(float* out, const float* weights, int rows, const int* idx, const float* x) {
  for (int row = 0; row < rows; row += block_rows) {
    for (int count = *idx++; count > 0; --count, weights += block_rows) {
      scalar_column(out + row, weights, std::min(block_rows, rows - row), x[*idx++]);
    }
  }
}

}  // namespace

std::unique_ptr<Executor> make_simd_executor(const Matrix& matrix, InstructionSet set) {
  const CpuKernels& kernels = table_for<CpuKernels>(set);
  const Shape& shape = matrix.shape;
  if (shape.batch() == 1) return stream_by_stream(matrix, kernels.dense, kernels.sparse);
  const Streams streams{shape.batch(), shape.cols(), shape.rows()};
  if (shape.is_sparse()) {
    return executor_of([=, kernel = kernels.sparse_batch](float* out, const float* x) {
      kernel(out, matrix.weights, shape.rows(), matrix.idx, x, streams);
    });
  }
  return executor_of([=, kernel = kernels.dense_batch](float* out, const float* x) {
    kernel(out, matrix.weights, shape.rows(), shape.cols(), shape.stride(), x, streams);
  });
}

std::unique_ptr<Executor> make_lpcnet_executor(const Matrix& matrix) {
  const CpuKernels& kernels = table_for<CpuKernels>(lpcnet_set());
  return stream_by_stream(matrix, kernels.lpcnet_dense, kernels.lpcnet_sparse);
}

std::unique_ptr<Executor> make_scalar_executor(const Matrix& matrix) {
  return stream_by_stream(matrix, scalar_dense, scalar_sparse);
}

}  // namespace breakeven
