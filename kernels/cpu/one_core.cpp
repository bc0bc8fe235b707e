#include "kernels/cpu/one_core.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "breakeven/error.h"
#include "kernels/cpu/formats.h"
#include "kernels/cpu/slabs.h"
#include "kernels/formats/widened.h"
#include "kernels/matrix.h"

namespace breakeven {
namespace {

template <typename Function>
std::unique_ptr<Executor> each_stream(const Shape& shape, Function function) {
  if (shape.batch() == 1) return executor_of(function);
  return executor_of([=](float* out, const float* x) mutable {
    for (std::ptrdiff_t s = 0; s < shape.batch(); ++s) {
      function(out + s * shape.rows(), x + s * shape.cols());
    }
  });
}

void scalar_column(float* out, const float* weights, int rows, float factor) {
  for (int row = 0; row < rows; ++row) {
    out[row] += weights[row] * factor;
    asm volatile("");  // No compiler vectorises a loop that holds this, whatever its flags.
  }
}

void scalar_dense(float* out, const void* data, int rows, int cols, int col_stride,
                  const float* x) {
  const auto* weights = static_cast<const float*>(data);
  for (std::ptrdiff_t col = 0; col < cols; ++col) {
    scalar_column(out, weights + col * col_stride, rows, x[col]);
  }
}

void scalar_sparse(float* out, const void* data, int rows, int /*cols*/, const int* idx,
                   const float* x) {
  const auto* weights = static_cast<const float*>(data);
  for (int row = 0; row < rows; row += block_rows) {
    for (int count = *idx++; count > 0; --count, weights += block_rows) {
      scalar_column(out + row, weights, std::min(block_rows, rows - row), x[*idx++]);
    }
  }
}

std::unique_ptr<Executor> decoding_each_column(const Matrix& matrix) {
  const Shape& shape = matrix.shape;
  return each_stream(
      shape, [=, column = std::vector<float>(shape.rows())](float* out, const float* x) mutable {
        const auto* weights = static_cast<const std::byte*>(matrix.data());
        for (std::ptrdiff_t col = 0; col < shape.cols(); ++col) {
          shape.format().decode(
              column.data(), weights + col * shape.stride() * shape.format().bytes, shape.rows());
          scalar_column(out, column.data(), shape.rows(), x[col]);
        }
      });
}

std::unique_ptr<Executor> scalar_int8(const Matrix& matrix) {
  constexpr int group_rows = int8::format.block_rows;
  constexpr int block_cols = int8::format.block_cols;
  const Shape& shape = matrix.shape;
  std::vector<int> inputs(shape.blocks_across() * std::size_t{block_cols});
  return each_stream(shape, [=](float* out, const float* x) mutable {
    std::transform(x, x + shape.cols(), inputs.begin(), int8::quantise);
    const auto* weights = static_cast<const std::int8_t*>(matrix.data());
    const int* idx = matrix.idx;
    for (int first = 0; first < shape.rows(); first += group_rows) {
      std::int64_t sums[group_rows] = {};
      const int blocks = shape.is_sparse() ? *idx++ : shape.blocks_across();
      for (int block = 0; block < blocks; ++block) {
        const int* four = &inputs[shape.is_sparse() ? *idx++ : block * block_cols];
        for (std::int64_t& sum : sums) {
          sum += weights[0] * four[0] + weights[1] * four[1] + weights[2] * four[2] +
                 weights[3] * four[3];
          weights += block_cols;
          asm volatile("" : "+r"(sum));  // No compiler vectorises a loop that holds this.
        }
      }
      for (int row = first; row < std::min(first + group_rows, shape.rows()); ++row) {
        out[row] = int8::accumulate(out[row], sums[row - first]);
      }
    }
  });
}

}  // namespace

const ProductKernels& product_kernels(const Matrix& matrix, InstructionSet set, Weights weights) {
  const WeightFormat& format = matrix.shape.format();
  if (format.is_quantised) {
    const auto& kernels = dot_table_for<Int8Kernels>(set);
    const bool may_saturate = kernels.for_large_pairs != nullptr &&
                              (weights == Weights::each_call || has_large_pairs(matrix));
    return may_saturate ? *kernels.for_large_pairs : kernels.products;
  }
  if (&format == &float32_format()) return table_for<CpuKernels>(base_set(set)).products;
  for (const WidenedFormat& widened : table_for<WidenedFormats>(base_set(set)).all) {
    if (widened.name == format.name) return widened.products;
  }
  throw InputError(fmt::format("the CPU has no kernels for {} weights", format.name));
}

std::unique_ptr<Executor> stream_by_stream(const Matrix& matrix, const StreamKernels& kernels) {
  const Shape& shape = matrix.shape;
  const void* weights = matrix.data();
  if (shape.is_sparse()) {
    return each_stream(shape, [=, idx = matrix.idx](float* out, const float* x) {
      kernels.sparse(out, weights, shape.rows(), shape.cols(), idx, x);
    });
  }
  return each_stream(shape, [=](float* out, const float* x) {
    kernels.dense(out, weights, shape.rows(), shape.cols(), shape.stride(), x);
  });
}

std::unique_ptr<Executor> make_simd_executor(const Matrix& matrix, InstructionSet set,
                                             Weights weights) {
  const Shape& shape = matrix.shape;
  const ProductKernels& kernels = product_kernels(matrix, set, weights);
  if (shape.batch() == 1) return stream_by_stream(matrix, kernels.one_stream);
  const Streams streams{shape.batch(), shape.cols(), shape.rows()};
  return executor_of([&kernels, streams, whole = whole_slab(matrix)](float* out, const float* x) {
    add_product(kernels, out, whole, x, streams);
  });
}

std::unique_ptr<Executor> make_simd_executor(const Matrix& matrix) {
  const Shape& shape = matrix.shape;
  if (!takes_tiles(shape, shape.batch())) return make_simd_executor(matrix, best_dot_set());
  return executor_of([shape, tiles = packed_tiles(matrix.data(), shape.rows(), shape.cols())](
                         float* out, const float* x) {
    add_tile_product(out, tiles, shape.rows(), shape.cols(), x,
                     {shape.batch(), shape.cols(), shape.rows()});
  });
}

std::unique_ptr<Executor> make_scalar_executor(const Matrix& matrix) {
  if (matrix.shape.format().is_quantised) return scalar_int8(matrix);
  if (!matrix.shape.is_float32()) return decoding_each_column(matrix);
  return stream_by_stream(matrix, {scalar_dense, scalar_sparse});
}

}  // namespace breakeven
