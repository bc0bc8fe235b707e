// int8 weights as other libraries take them.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/matrix.h"

namespace breakeven {

/// Row after row, padded with zeros to this size.
inline std::vector<std::int8_t> int8_rows(const Matrix& matrix, std::int64_t rows,
                                          std::int64_t cols) {
  std::vector<std::int8_t> weights(rows * cols);
  for_each_int8(matrix,
                [&](int row, int col, std::int8_t weight) { weights[row * cols + col] = weight; });
  return weights;
}

}  // namespace breakeven
