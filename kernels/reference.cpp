#include "kernels/reference.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numeric>

#include "breakeven/error.h"
#include "cases/formats/int8.h"
#include "kernels/matrix.h"

namespace breakeven {
namespace {

void add_column(double* sum, double* magnitude, const float* weights, int rows, double x) {
  for (int i = 0; i < rows; ++i) {
    const double term = weights[i] * x;
    sum[i] += term;
    magnitude[i] += std::abs(term);
  }
}

}  // namespace

Reference::Reference(const Matrix& matrix, const float* x, const float* starting_out, Int8Form form)
    : rows_(matrix.shape.rows()),
      tolerance_(matrix.shape.format().tolerance),
      flushed_(2.0 * (matrix.shape.cols() + 1.0) * std::numeric_limits<float>::min()),
      expected_(starting_out, starting_out + matrix.shape.output_floats()),
      magnitude_(expected_.size()) {
  const Shape& shape = matrix.shape;
  std::transform(expected_.begin(), expected_.end(), magnitude_.begin(),
                 [](double value) { return std::abs(value); });
  for (std::int64_t stream = 0; stream < shape.batch(); ++stream, x += shape.cols()) {
    if (shape.format().is_quantised && form == Int8Form::scaled) {
      add_scaled(matrix, x, stream * rows_);
    } else if (shape.format().is_quantised) {
      add_quantised(matrix, x, stream * rows_);
    } else {
      add_floats(matrix, x, stream * rows_);
    }
  }
}

void Reference::add_floats(const Matrix& matrix, const float* x, std::int64_t first) {
  const Shape& shape = matrix.shape;
  const WeightFormat& format = shape.format();
  std::vector<float> column(rows_);
  const auto add = [&](int row, int rows, int col, std::int64_t first_weight) {
    const auto* weights = static_cast<const std::byte*>(matrix.data());
    format.decode(column.data(), weights + first_weight * format.bytes, rows);
    add_column(&expected_[first + row], &magnitude_[first + row], column.data(), rows, x[col]);
  };
  if (shape.is_sparse()) {
    for_each_block(matrix, [&](int row, int col, std::int64_t first_weight) {
      add(row, std::min(format.block_rows, rows_ - row), col, first_weight);
    });
  } else {
    for (int col = 0; col < shape.cols(); ++col) {
      add(0, rows_, col, std::int64_t{col} * shape.stride());
    }
  }
}

void Reference::add_quantised(const Matrix& matrix, const float* x, std::int64_t first) {
  std::vector<int> bytes(matrix.shape.cols());
  std::transform(x, x + bytes.size(), bytes.begin(), int8::quantise);
  std::vector<std::int64_t> sums(rows_);
  for_each_int8(matrix,
                [&](int row, int col, std::int64_t weight) { sums[row] += weight * bytes[col]; });
  for (int row = 0; row < rows_; ++row) {
    double& out = expected_[first + row];
    double& magnitude = magnitude_[first + row];
    magnitude += std::abs(static_cast<double>(sums[row])) / int8::sum_unit;
    if (!(magnitude * int8::sum_unit < 0x1p31)) magnitude = std::numeric_limits<double>::infinity();
    out = int8::accumulate(static_cast<float>(out), sums[row]);
  }
}

void Reference::add_scaled(const Matrix& matrix, const float* x, std::int64_t first) {
  tolerance_ = 4.0 * std::numeric_limits<float>::epsilon();
  std::vector<int> bytes(matrix.shape.cols());
  float scale = stated_input_scale(matrix);
  if (scale == 0) {
    const auto farther = [](float most, float value) {
      return std::isnan(most) || most > std::abs(value) ? most : std::abs(value);
    };
    scale = int8::input_scale(std::accumulate(x, x + bytes.size(), 0.0F, farther));
  }
  std::transform(x, x + bytes.size(), bytes.begin(),
                 [&](float value) { return int8::quantise(value / scale) - int8::input_offset; });
  std::vector<double> sums(rows_);
  std::vector<double> offsets(rows_);
  for_each_int8(matrix, [&](int row, int col, int weight) {
    sums[row] += weight * bytes[col];
    offsets[row] += weight * int8::input_offset;
  });
  for (int row = 0; row < rows_; ++row) {
    const double unit = 1.0 * row_factor(matrix, row) * scale / int8::sum_unit;
    expected_[first + row] += sums[row] * unit;
    // The CPU takes the offset off in float32.
    magnitude_[first + row] += std::abs(sums[row] * unit) + std::abs(offsets[row] * unit);
  }
}

void Reference::check(const float* out, double input_error) const {
  for (std::size_t i = 0; i < expected_.size(); ++i) {
    // A row with a NaN, or whose sum may overflow, has no one right answer in float32.
    if (!(magnitude_[i] <= std::numeric_limits<float>::max())) continue;
    const double bound = (tolerance_ + input_error) * magnitude_[i] + flushed_;
    if (std::abs(out[i] - expected_[i]) <= bound) continue;
    throw WrongAnswer(
        fmt::format("wrong answer: row {} of stream {} is {}, not {:.9g} within {:.2g}", i % rows_,
                    i / rows_, out[i], expected_[i], bound));
  }
}

}  // namespace breakeven
