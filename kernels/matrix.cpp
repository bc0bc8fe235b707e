#include "kernels/matrix.h"

#include <fmt/format.h>

#include <cstdlib>
#include <vector>

#include "breakeven/error.h"
#include "cases/formats/int8.h"

namespace breakeven {
namespace {

void check_index(const Matrix& matrix) {
  const Shape& shape = matrix.shape;
  if (matrix.idx == nullptr) throw InputError("a sparse matrix needs its idx");
  const int* idx = matrix.idx;
  for (int group = 0; group < shape.groups(); ++group) {
    const int count = *idx++;
    if (count < 0) throw InputError(fmt::format("idx: group {} has {} blocks", group, count));
    for (const int* end = idx + count; idx != end; ++idx) {
      if (*idx < 0 || *idx >= shape.cols()) {
        throw InputError(fmt::format("idx: group {} names column {}, but the matrix has {} columns",
                                     group, *idx, shape.cols()));
      }
      if (*idx % shape.format().block_cols != 0) {
        throw InputError(fmt::format("idx: group {} names column {}, which is no multiple of {}",
                                     group, *idx, shape.format().block_cols));
      }
    }
  }
}

void check_int8_bounds(const Matrix& matrix) {
  int before = 0;
  for_each_int8(matrix, [&](int row, int col, int weight) {
    if (weight < -127) {
      throw InputError(
          fmt::format("the int8 weight of row {}, column {} is {}; the least allowed is -127", row,
                      col, weight));
    }
    if (col % 2 == 1 && std::abs(before + weight) > int8::pair_limit) {
      throw InputError(fmt::format(
          "the int8 weights of row {}, columns {} and {} add up to {}, which overflows with AVX2; "
          "scale the weights so that such a sum is at most {} in magnitude",
          row, col - 1, col, before + weight, int8::pair_limit));
    }
    before = weight;
  });
}

}  // namespace

std::int64_t Matrix::weight_floats() const {
  if (!shape.is_sparse()) return shape.weight_floats();
  std::int64_t blocks = 0;
  for (int group = 0; group < shape.groups(); ++group) blocks += idx[blocks + group];
  return blocks * shape.format().block_weights();
}

void check_matrix(const Matrix& matrix) {
  if (matrix.shape.is_sparse()) check_index(matrix);
  if (matrix.data() == nullptr && matrix.weight_floats() > 0) {
    throw InputError(
        fmt::format("the matrix has no weights{}",
                    matrix.shape.is_float32() ? "" : "; give them through Matrix::of"));
  }
  if (matrix.shape.format().is_quantised) check_int8_bounds(matrix);
}

void cancel_input_offset(const Matrix& matrix, float* bias) {
  if (!matrix.shape.format().is_quantised) return;
  check_matrix(matrix);
  std::vector<double> sums(matrix.shape.rows());
  for_each_int8(matrix, [&](int row, int /*col*/, int weight) { sums[row] += weight; });
  for (const double sum : sums)
    *bias++ -= static_cast<float>(sum * int8::input_offset / int8::sum_unit);
}

}  // namespace breakeven
