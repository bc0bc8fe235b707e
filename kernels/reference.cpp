#include "kernels/reference.h"

#include <limits>
#include <numeric>

#include "kernels/matrix.h"

namespace breakeven {
namespace {

using FloatLimits = std::numeric_limits<float>;

// Each of these adds one stream's product to `out`, and its terms' magnitudes to `magnitude`.
void add_floats(double* out, double* magnitude, const Matrix& matrix, const float* x) {
  const Shape& shape = matrix.shape;
  const WeightFormat& format = shape.format();
  std::vector<float> column(shape.is_sparse() ? format.block_rows : shape.rows());
  const auto add_column = [&](int row, int col, std::int64_t first) {
    const auto rows = std::min<std::int64_t>(std::ssize(column), shape.rows() - row);
    const auto* weights = static_cast<const std::byte*>(matrix.data());
    format.decode(column.data(), weights + first * format.bytes, rows);
    for (std::int64_t i = 0; i < rows; ++i) {
      const double term = double{column[i]} * x[col];
      out[row + i] += term;
      magnitude[row + i] += std::abs(term);
    }
  };
  if (shape.is_sparse()) return for_each_block(matrix, add_column);
  for (int col = 0; col < shape.cols(); ++col)
    add_column(0, col, std::int64_t{col} * shape.stride());
}

void add_int8(double* out, double* magnitude, const Matrix& matrix, const float* x) {
  std::vector<int> bytes(matrix.shape.cols());
  std::transform(x, x + bytes.size(), bytes.begin(), int8::quantise);
  std::vector<std::int64_t> sums(matrix.shape.rows());
  for_each_int8(matrix,
                [&](int row, int col, std::int64_t weight) { sums[row] += weight * bytes[col]; });
  for (int row = 0; row < matrix.shape.rows(); ++row) {
    magnitude[row] += std::abs(static_cast<double>(sums[row])) / int8::sum_unit;
    if (!(magnitude[row] * int8::sum_unit < 0x1p31)) magnitude[row] = HUGE_VAL;
    out[row] = int8::accumulate(static_cast<float>(out[row]), sums[row]);
  }
}

void add_scaled_int8(double* out, double* magnitude, const Matrix& matrix, const float* x) {
  std::vector<int> bytes(matrix.shape.cols());
  const auto farther = [](float most, float value) {
    return std::isnan(most) || most > std::abs(value) ? most : std::abs(value);
  };
  float scale = stated_input_scale(matrix);
  if (scale == 0) scale = int8::input_scale(std::accumulate(x, x + bytes.size(), 0.0F, farther));
  std::transform(x, x + bytes.size(), bytes.begin(),
                 [&](float value) { return int8::quantise(value / scale) - int8::input_offset; });
  std::vector<double> sums(matrix.shape.rows());
  std::vector<double> offsets(sums.size());
  for_each_int8(matrix, [&](int row, int col, int weight) {
    sums[row] += weight * bytes[col];
    offsets[row] += weight * int8::input_offset;
  });
  for (int row = 0; row < matrix.shape.rows(); ++row) {
    const double unit = 1.0 * row_factor(matrix, row) * scale / int8::sum_unit;
    out[row] += sums[row] * unit;
    // The CPU takes the offset off in float32.
    magnitude[row] += std::abs(sums[row] * unit) + std::abs(offsets[row] * unit);
  }
}

}  // namespace

Reference::Reference(const Matrix& matrix, const float* x, const float* starting_out, Int8Form form)
    : rows_(matrix.shape.rows()),
      tolerance_(matrix.shape.format().tolerance),
      flushed_(2.0 * (matrix.shape.cols() + 1.0) * FloatLimits::min()),
      expected_(starting_out, starting_out + matrix.shape.output_floats()),
      magnitude_(expected_) {
  for (double& value : magnitude_) value = std::abs(value);
  const bool is_int8 = matrix.shape.format().is_quantised;
  if (is_int8 && form == Int8Form::scaled) tolerance_ = 4.0 * FloatLimits::epsilon();
  const auto add = !is_int8 ? add_floats : form == Int8Form::scaled ? add_scaled_int8 : add_int8;
  for (std::size_t first = 0; first < expected_.size(); first += rows_, x += matrix.shape.cols()) {
    add(&expected_[first], &magnitude_[first], matrix, x);
  }
}

void Reference::check(const float* out, double input_error) const {
  for (std::size_t i = 0; i < expected_.size(); ++i) {
    // A row with a NaN, or whose sum may overflow, has no one right answer in float32.
    if (!(magnitude_[i] <= FloatLimits::max())) continue;
    require_near(out[i], expected_[i], (tolerance_ + input_error) * magnitude_[i] + flushed_,
                 "wrong answer: row {} of stream {}", i % rows_, i / rows_);
  }
}

}  // namespace breakeven
