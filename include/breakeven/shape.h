// The size of one matrix-vector call.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "breakeven/weight_format.h"

namespace breakeven {

/// A sparse float32 matrix is made of blocks of this many rows by one column.
inline constexpr int block_rows = 16;

/// Valid once constructed: the factories throw InputError for a size below 1, a density outside
/// (0, 1], a dimension above `max_dimension` or an array above `max_floats`.
class Shape {
 public:
  static constexpr std::int64_t max_dimension = std::int64_t{1} << 30;
  static constexpr std::int64_t max_floats = std::int64_t{1} << 40;

  static Shape dense(std::int64_t rows, std::int64_t cols);
  static Shape dense(std::int64_t rows, std::int64_t cols, std::int64_t stride);
  static Shape sparse(std::int64_t rows, std::int64_t cols, double density);
  [[nodiscard]] Shape with_batch(std::int64_t batch) const;
  /// The factories give float32. Throws InputError where the format has no sparse form, or no
  /// stride, and this shape needs it.
  [[nodiscard]] Shape with_format(const WeightFormat& format) const;
  [[nodiscard]] bool can_have(const WeightFormat& format) const {
    return is_sparse() ? format.has_sparse : !format.is_quantised || stride_ == rows_;
  }

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int cols() const { return cols_; }
  /// Weights from one column to the next; 0 for a sparse shape.
  [[nodiscard]] int stride() const { return stride_; }
  /// The share of blocks that are present; 1 for a dense shape.
  [[nodiscard]] double density() const { return density_; }
  /// Independent streams that go through the same weights in one call.
  [[nodiscard]] int batch() const { return batch_; }
  [[nodiscard]] bool is_sparse() const { return stride_ == 0; }
  [[nodiscard]] const WeightFormat& format() const { return *format_; }
  [[nodiscard]] bool is_float32() const { return format_ == &float32_format(); }

  /// Groups of a block's rows, a last partial one included.
  [[nodiscard]] int groups() const { return (rows_ - 1) / format_->block_rows + 1; }
  /// The blocks of one group of a dense matrix.
  [[nodiscard]] int blocks_across() const { return (cols_ - 1) / format_->block_cols + 1; }
  /// The blocks that a sparse matrix of this density has.
  [[nodiscard]] std::int64_t blocks() const;
  /// The length of the weights array, in weights of its format.
  [[nodiscard]] std::int64_t weight_floats() const;
  [[nodiscard]] std::int64_t weight_bytes() const { return weight_floats() * format_->bytes; }
  /// Multiply-adds for one stream.
  [[nodiscard]] std::int64_t nonzeros() const;
  [[nodiscard]] std::int64_t input_floats() const { return std::int64_t{cols_} * batch_; }
  [[nodiscard]] std::int64_t output_floats() const { return std::int64_t{rows_} * batch_; }

  /// For people: "1152x128", "160x2 stride 1", "1152x384 int8 density 0.1 batch 16".
  [[nodiscard]] std::string text() const;

  auto operator<=>(const Shape&) const = default;

 private:
  Shape(std::int64_t rows, std::int64_t cols, std::int64_t stride, double density,
        std::int64_t batch, const WeightFormat& format = float32_format());

  int rows_;
  int cols_;
  int stride_;
  double density_;
  int batch_;
  const WeightFormat* format_;
};

}  // namespace breakeven
