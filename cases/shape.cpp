#include "breakeven/shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "breakeven/error.h"
#include "support/require.h"

namespace breakeven {
namespace {

int checked_dimension(const char* name, std::int64_t value) {
  require(value >= 1, "{} must be at least 1, not {}", name, value);
  require(value <= Shape::max_dimension, "{} {} is over the limit of {}", name, value,
          Shape::max_dimension);
  return static_cast<int>(value);
}

}  // namespace

Shape::Shape(std::int64_t rows, std::int64_t cols, std::int64_t stride, double density,
             std::int64_t batch, const WeightFormat& format)
    : rows_(checked_dimension("rows", rows)),
      cols_(checked_dimension("cols", cols)),
      stride_(static_cast<int>(stride)),
      density_(density),
      batch_(checked_dimension("batch", batch)),
      format_(&format) {
  if (std::max({weight_floats(), nonzeros(), input_floats(), output_floats()}) > max_floats) {
    throw InputError(fmt::format("shape {} is too large: the limit for one array is {} GiB", text(),
                                 (max_floats * sizeof(float)) >> 30));
  }
}

Shape Shape::dense(std::int64_t rows, std::int64_t cols) { return dense(rows, cols, rows); }

Shape Shape::dense(std::int64_t rows, std::int64_t cols, std::int64_t stride) {
  checked_dimension("rows", rows);
  return {rows, cols, checked_dimension("stride", stride), 1.0, 1};
}

Shape Shape::sparse(std::int64_t rows, std::int64_t cols, double density) {
  require(density > 0 && density <= 1, "density must be above 0 and at most 1, not {}", density);
  return {rows, cols, 0, density, 1};
}

Shape Shape::with_batch(std::int64_t batch) const {
  return {rows_, cols_, stride_, density_, batch, *format_};
}

Shape Shape::with_format(const WeightFormat& format) const {
  require(can_have(format) || !is_sparse(), "{} weights cannot be sparse", format.name);
  require(can_have(format), "{} weights are in blocks of {}x{}, and have no stride", format.name,
          format.block_rows, format.block_cols);
  // Formats are compared by address, so a caller's copy of one is replaced by the original.
  return {rows_, cols_, stride_, density_, batch_, weight_format(format.name)};
}

std::int64_t Shape::blocks() const { return std::llround(density_ * groups() * blocks_across()); }

std::int64_t Shape::weight_floats() const {
  if (is_sparse() || format_->is_quantised) return blocks() * format_->block_weights();
  return std::int64_t{cols_ - 1} * stride_ + rows_;
}

std::int64_t Shape::nonzeros() const {
  return is_sparse() ? weight_floats() : std::int64_t{rows_} * cols_;
}

std::string Shape::text() const {
  std::string text = fmt::format("{}x{}", rows_, cols_);
  if (!is_float32()) text += fmt::format(" {}", format_->name);
  if (is_sparse()) {
    text += fmt::format(" density {}", density_);
  } else if (stride_ != rows_) {
    text += fmt::format(" stride {}", stride_);
  }
  if (batch_ != 1) text += fmt::format(" batch {}", batch_);
  return text;
}

}  // namespace breakeven
