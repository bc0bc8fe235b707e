// The size of one matrix-vector call.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace breakeven {

/// A sparse matrix is made of blocks of this many rows by one column.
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

  [[nodiscard]] int rows() const { return rows_; }
  [[nodiscard]] int cols() const { return cols_; }
  /// Floats from one column to the next; 0 for a sparse shape.
  [[nodiscard]] int stride() const { return stride_; }
  /// The share of blocks that are present; 1 for a dense shape.
  [[nodiscard]] double density() const { return density_; }
  /// Independent streams that go through the same weights in one call.
  [[nodiscard]] int batch() const { return batch_; }
  [[nodiscard]] bool is_sparse() const { return stride_ == 0; }

  /// Groups of 16 rows, a last partial one included.
  [[nodiscard]] int groups() const { return (rows_ + block_rows - 1) / block_rows; }
  /// The blocks that a sparse matrix of this density has.
  [[nodiscard]] std::int64_t blocks() const;
  /// The length of the weights array.
  [[nodiscard]] std::int64_t weight_floats() const;
  /// Multiply-adds for one stream.
  [[nodiscard]] std::int64_t nonzeros() const;
  [[nodiscard]] std::int64_t input_floats() const { return std::int64_t{cols_} * batch_; }
  [[nodiscard]] std::int64_t output_floats() const { return std::int64_t{rows_} * batch_; }

  /// For people: "1152x128", "160x2 stride 1", "1152x384 density 0.1 batch 16".
  [[nodiscard]] std::string text() const;

  auto operator<=>(const Shape&) const = default;

 private:
  Shape(std::int64_t rows, std::int64_t cols, std::int64_t stride, double density,
        std::int64_t batch);

  int rows_;
  int cols_;
  int stride_;
  double density_;
  int batch_;
};

}  // namespace breakeven
