// int8 weights as other libraries take them.
#pragma once

#include <cstdint>
#include <vector>

#include "cases/formats/int8.h"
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

// TEMPORARY
inline void quantise_all(std::uint8_t* to, const float* x, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) to[i] = int8::quantise(x[i]);
}
inline void accumulate_all(float* out, const std::int32_t* sums, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) out[i] = int8::accumulate(out[i], sums[i]);
}

}  // namespace breakeven
