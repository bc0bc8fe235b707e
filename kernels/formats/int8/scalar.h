// The int8 product as a plain loop.
#pragma once

#include <vector>

#include "cases/formats/int8.h"
#include "kernels/matrix.h"

namespace breakeven {

/// One stream's product. It keeps the quantised inputs, so that a call allocates nothing.
class ScalarInt8 {
 public:
  explicit ScalarInt8(const Matrix& matrix)
      : matrix_(matrix), inputs_(matrix.shape.blocks_across() * std::size_t{block_cols}) {}

  void operator()(float* out, const float* x) {
    const Shape& shape = matrix_.shape;
    std::transform(x, x + shape.cols(), inputs_.begin(), int8::quantise);
    const auto* weights = static_cast<const std::int8_t*>(matrix_.data());
    const int* idx = matrix_.idx;
    for (int first = 0; first < shape.rows(); first += group_rows) {
      std::int64_t sums[group_rows] = {};
      const int blocks = shape.is_sparse() ? *idx++ : shape.blocks_across();
      for (int block = 0; block < blocks; ++block) {
        const int* four = &inputs_[shape.is_sparse() ? *idx++ : block * block_cols];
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
  }

 private:
  static constexpr int group_rows = int8::format.block_rows;
  static constexpr int block_cols = int8::format.block_cols;

  Matrix matrix_;
  std::vector<int> inputs_;
};

}  // namespace breakeven
