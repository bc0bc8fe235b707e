// Going through a caller's matrix, and checking it.
#pragma once

#include <algorithm>

#include "breakeven/executor.h"
#include "cases/formats/int8.h"

namespace breakeven {

/// Throws InputError for null arrays, for an `idx` that does not fit the shape, and for int8
/// weights, scales or a range that no kernel can take.
void check_matrix(const Matrix& matrix);

/// Whether two neighbouring weights of an int8 matrix are over `int8::pair_limit`.
bool has_large_pairs(const Matrix& matrix);

/// Whether each call must find the range of this matrix's inputs.
inline bool finds_range(const Matrix& matrix) {
  return matrix.shape.format().is_quantised && matrix.input_range == 0;
}

/// What an int8 matrix's inputs are divided by; 0 where that is found in each call.
inline float stated_input_scale(const Matrix& matrix) {
  return matrix.input_range > 0 ? int8::input_scale(matrix.input_range) : 0;
}

/// The scale of an int8 matrix's row, as a multiple of the 1/128 that the kernels assume.
inline float row_factor(const Matrix& matrix, int row) {
  return matrix.scales != nullptr ? 128 * matrix.scales[row] : 1;
}

/// Calls `visit(first row, first column, index of the first weight)` for each block of a sparse or
/// a quantised matrix, in the order in which they are stored.
template <typename Visit>
void for_each_block(const Matrix& matrix, Visit visit) {
  const Shape& shape = matrix.shape;
  const WeightFormat& format = shape.format();
  const int* idx = matrix.idx;
  std::int64_t first = 0;
  for (int row = 0; row < shape.rows(); row += format.block_rows) {
    const int count = shape.is_sparse() ? *idx++ : shape.blocks_across();
    for (int block = 0; block < count; ++block, first += format.block_weights()) {
      visit(row, shape.is_sparse() ? *idx++ : block * format.block_cols, first);
    }
  }
}

/// Calls `visit(row, column, weight)` for each weight of an int8 matrix that is no padding.
template <typename Visit>
void for_each_int8(const Matrix& matrix, Visit visit) {
  const auto* weights = static_cast<const std::int8_t*>(matrix.data());
  for_each_block(matrix, [&](int row, int col, std::int64_t first) {
    const int rows = std::min(8, matrix.shape.rows() - row);
    const int cols = std::min(4, matrix.shape.cols() - col);
    for (int r = 0; r < rows; ++r) {
      const std::int8_t* four = weights + first + std::int64_t{4} * r;
      for (int c = 0; c < cols; ++c) visit(row + r, col + c, four[c]);
    }
  });
}

/// As other libraries take them: row after row, padded with zeros to this size.
inline std::vector<std::int8_t> int8_rows(const Matrix& matrix, std::int64_t rows,
                                          std::int64_t cols) {
  std::vector<std::int8_t> weights(rows * cols);
  for_each_int8(matrix,
                [&](int row, int col, std::int8_t weight) { weights[row * cols + col] = weight; });
  return weights;
}

}  // namespace breakeven
