// The dense product for one stream. It is bound by reading the weights, so it reads them in order.
#pragma once

#include <cstdint>

#include "kernels/cpu/simd/tile.h"

namespace breakeven {
namespace {

/// A matrix of up to this many vectors of rows is one tile, and is read from end to end.
constexpr int most_vectors = registers == 32 ? 24 : 14;
/// A taller one is read in tiles of this many vectors by this many columns.
constexpr int tall_vectors = 8;
constexpr int tall_cols = 8;

template <int vectors>
[[gnu::noinline]] void dense_panel(float* out, const float* weights, int rows, int cols,
                                   int col_stride, const float* x) {
  add_tile<vectors, 1>({out, weights, x, col_stride, rows, cols});
}

[[gnu::always_inline]] inline void dense_short(float* out, const float* weights, int rows, int cols,
                                               int col_stride, const float* x) {
  with_constant<1, most_vectors>(vectors_for(rows), [&](auto vectors) {
    dense_panel<vectors>(out, weights, rows, cols, col_stride, x);
  });
}

// Fewer rows than a vector has. Whole vectors are read for as long as they end inside the weights,
// and their spare lanes are dropped.
[[gnu::noinline]] inline void dense_few_rows(float* out, const float* weights, int rows, int cols,
                                             int col_stride, const float* x) {
  int whole = cols;
  for (std::ptrdiff_t floats = rows; whole > 0 && floats < lanes; floats += col_stride) --whole;
  float sums[lanes] = {};
  dense_panel<1>(sums, weights, lanes, whole, col_stride, x);
  for (int row = 0; row < rows; ++row) {
    float sum = sums[row];
    for (std::ptrdiff_t col = whole; col < cols; ++col) {
      sum += weights[col * col_stride + row] * x[col];
    }
    out[row] += sum;
  }
}

[[gnu::noinline]] inline void dense_tall(float* out, const float* weights, int rows, int cols,
                                         int col_stride, const float* x) {
  constexpr int tile_rows = tall_vectors * lanes;
  for (std::ptrdiff_t col = 0; col < cols; col += tall_cols) {
    const int width = std::min<int>(tall_cols, cols - col);
    const float* columns = weights + col * col_stride;
    int row = 0;
    for (; rows - row >= tile_rows + lanes; row += tile_rows) {
      add_tile<tall_vectors, 1>({out + row, columns + row, x + col, col_stride, tile_rows, width});
    }
    dense_short(out + row, columns + row, rows - row, width, col_stride, x + col);
  }
}

inline void dense(float* out, const float* weights, int rows, int cols, int col_stride,
                  const float* x) {
  if (rows < lanes) return dense_few_rows(out, weights, rows, cols, col_stride, x);
  if (rows > most_vectors * lanes) return dense_tall(out, weights, rows, cols, col_stride, x);
  dense_short(out, weights, rows, cols, col_stride, x);
}

}  // namespace
}  // namespace breakeven
