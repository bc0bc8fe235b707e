#include "kernels/matrix.h"

#include "support/require.h"

namespace breakeven {
namespace {

void check_index(const Matrix& matrix) {
  const Shape& shape = matrix.shape;
  require(matrix.idx != nullptr, "a sparse matrix needs its idx");
  const int* idx = matrix.idx;
  for (int group = 0; group < shape.groups(); ++group) {
    const int count = *idx++;
    require(count >= 0, "idx: group {} has {} blocks", group, count);
    for (const int* end = idx + count; idx != end; ++idx) {
      require(*idx >= 0 && *idx < shape.cols(),
              "idx: group {} names column {}, but the matrix has {} columns", group, *idx,
              shape.cols());
      require(*idx % shape.format().block_cols == 0,
              "idx: group {} names column {}, which is no multiple of {}", group, *idx,
              shape.format().block_cols);
    }
  }
}

void check_int8_bounds(const Matrix& matrix) {
  require(matrix.input_range >= 0 && !std::isnan(int8::input_scale(matrix.input_range)),
          "input_range cannot be {}; 0 finds it in each call", matrix.input_range);
  constexpr int most_magnitude = INT32_MAX / 255;
  std::vector<int> magnitudes(matrix.shape.rows());
  for_each_int8(matrix, [&](int row, int col, int weight) {
    require(weight >= -127, "the int8 weight of row {}, column {} is {}; the least allowed is -127",
            row, col, weight);
    magnitudes[row] += std::abs(weight);
    require(magnitudes[row] <= most_magnitude,
            "the int8 weights of row {} add up to over {} in magnitude, so its sum could overflow "
            "32 bits; split the columns",
            row, most_magnitude);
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
  require(matrix.data() != nullptr || matrix.weight_floats() == 0, "the matrix has no weights{}",
          matrix.shape.is_float32() ? "" : "; give them through Matrix::of");
  if (matrix.shape.format().is_quantised) return check_int8_bounds(matrix);
  require(matrix.scales == nullptr, "only int8 weights have scales");
}

bool has_large_pairs(const Matrix& matrix) {
  const auto* weights = static_cast<const std::int8_t*>(matrix.data());
  int most = 0;
  for (std::int64_t i = 0, count = matrix.weight_floats(); i < count; i += 2) {
    most = std::max(most, std::abs(weights[i] + weights[i + 1]));
  }
  return most > int8::pair_limit;
}

}  // namespace breakeven
