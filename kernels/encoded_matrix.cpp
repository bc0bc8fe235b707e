// Converting a float32 matrix to any weight format.
#include <fmt/format.h>

#include <cmath>

#include "breakeven/error.h"
#include "kernels/matrix.h"

namespace breakeven {
namespace {

// Column after column, with zeros where a sparse matrix has no block.
std::vector<float> all_weights(const Matrix& matrix) {
  const Shape& shape = matrix.shape;
  const std::int64_t rows = shape.rows();
  std::vector<float> values(rows * shape.cols());
  for (int col = 0; !shape.is_sparse() && col < shape.cols(); ++col) {
    std::copy_n(matrix.weights + std::int64_t{col} * shape.stride(), rows, &values[col * rows]);
  }
  if (!shape.is_sparse()) return values;
  for_each_block(matrix, [&](int row, int col, std::int64_t first) {
    for (int r = 0; r < block_rows && row + r < rows; ++r) {
      values[col * rows + row + r] += matrix.weights[first + r];
    }
  });
  return values;
}

// The smallest that keep each byte within 127, and each pair within what AVX2 adds in one pass.
std::vector<float> row_scales(const std::vector<float>& values, std::size_t rows) {
  std::vector<float> scales(rows, 0x1p-126F);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) {
      throw InputError(fmt::format("the weight of row {}, column {} is {}, which int8 cannot hold",
                                   i % rows, i / rows, values[i]));
    }
    const float share = values[i] / 127;
    const float pair = i / rows % 2 == 1 ? share + values[i - rows] / 127 : 0;
    scales[i % rows] = std::max({scales[i % rows], std::abs(share), std::abs(pair)});
  }
  return scales;
}

}  // namespace

EncodedMatrix::EncodedMatrix(const Matrix& from, const WeightFormat& format) : shape_(from.shape) {
  if (!shape_.is_float32()) throw InputError(fmt::format("{} is not float32", shape_.text()));
  check_matrix(from);
  const std::vector<float> values = all_weights(from);
  const std::int64_t rows = shape_.rows();
  const bool is_sparse = shape_.is_sparse() && format.has_sparse;
  shape_ = Shape::dense(rows, shape_.cols()).with_batch(shape_.batch()).with_format(format);
  const auto append = [&](const std::vector<float>& more) {
    weights_.resize(weights_.size() + more.size() * format.bytes);
    format.encode(&*(weights_.end() - std::ssize(more) * format.bytes), more.data(),
                  std::ssize(more));
  };
  if (format.is_quantised) scales_ = row_scales(values, rows);
  if (!is_sparse && !format.is_quantised) {
    append(values);
    return;
  }
  std::vector<float> block(format.block_weights());
  std::size_t count_at = 0;
  for_each_block(Matrix{shape_}, [&](int first_row, int first_col, std::int64_t /*first*/) {
    for (int i = 0; i < format.block_weights(); ++i) {
      const int row = first_row + i / format.block_cols;
      const int col = first_col + i % format.block_cols;
      block[i] = row < rows && col < shape_.cols() ? values[col * rows + row] : 0;
      if (format.is_quantised && row < rows) block[i] = block[i] / scales_[row] / 128;
    }
    if (is_sparse && first_col == 0) {
      count_at = idx_.size();
      idx_.push_back(0);
    }
    if (is_sparse && std::ranges::count(block, 0.0F) == std::ssize(block)) return;
    append(block);
    if (!is_sparse) return;
    idx_.push_back(first_col);
    ++idx_[count_at];
  });
  if (!is_sparse) return;
  const auto blocks =
      static_cast<double>(std::max<std::int64_t>(std::ssize(idx_) - shape_.groups(), 1));
  const double density = blocks / shape_.groups() / shape_.blocks_across();
  shape_ =
      Shape::sparse(rows, shape_.cols(), density).with_batch(shape_.batch()).with_format(format);
}

Matrix EncodedMatrix::matrix() const& {
  Matrix matrix = Matrix::of(shape_, weights_.data(), idx_.data());
  if (!scales_.empty()) matrix.scales = scales_.data();
  return matrix;
}

}  // namespace breakeven
