// The dense product for many streams, which is bound by arithmetic. Each vector of weights that is
// loaded serves several streams, and each panel of weights serves them all from the L1 cache.
#pragma once

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/simd/dense.h"

namespace breakeven {
namespace {

constexpr int panel_vectors = registers == 32 ? 4 : 3;
constexpr int panel_floats = 8192;

/// Three quarters of the registers hold sums. Beyond eight streams their addresses would spill.
constexpr int tile_streams(int vectors) { return std::min(8, registers * 3 / 4 / vectors); }

template <int vectors, int streams, Reads reads>
[[gnu::noinline]] void batch_tile(const Tile& tile) {
  add_tile<vectors, streams, reads>(tile);
}

// The first tile copies the panel as it goes. The copy is aligned and has no stride, so the other
// tiles find it in the L1 cache whatever the matrix's layout.
template <int vectors>
void batch_panel(Tile tile, int streams) {
  constexpr int most = tile_streams(vectors);
  if (streams <= most) {
    return with_constant<1, most>(
        streams, [&](auto count) { batch_tile<vectors, count, Reads::matrix>(tile); });
  }
  batch_tile<vectors, most, Reads::matrix_into_copy>(tile);
  for (streams -= most; streams > 0; streams -= most) {
    tile.x += most * tile.x_stride;
    tile.out += most * tile.out_stride;
    with_constant<1, most>(std::min(streams, most),
                           [&](auto count) { batch_tile<vectors, count, Reads::copy>(tile); });
  }
}

inline void dense_batch(float* out, const float* weights, int rows, int cols, int col_stride,
                        const float* x, const Streams& streams) {
  if (rows < lanes || streams.count == 1) {
    for (int s = 0; s < streams.count; ++s) {
      dense(out + s * streams.out_stride, weights, rows, cols, col_stride,
            x + s * streams.x_stride);
    }
    return;
  }
  alignas(64) float copy[panel_floats];
  constexpr int panel_cols = std::min(256, panel_floats / (panel_vectors * lanes));
  for (std::ptrdiff_t col = 0; col < cols; col += panel_cols) {
    for (int row = 0; row < rows;) {
      // The last panel gets at least two vectors, so that a partial one has a neighbour to overlap.
      const int left = vectors_for(rows - row);
      const int vectors = left <= panel_vectors ? left : std::min(panel_vectors, left - 2);
      const Tile tile{.out = out + row,
                      .weights = weights + col * col_stride + row,
                      .x = x + col,
                      .col_stride = col_stride,
                      .rows = std::min(vectors * lanes, rows - row),
                      .cols = std::min<int>(panel_cols, cols - col),
                      .x_stride = streams.x_stride,
                      .out_stride = streams.out_stride,
                      .copy = copy};
      with_constant<1, panel_vectors>(vectors,
                                      [&](auto count) { batch_panel<count>(tile, streams.count); });
      row += tile.rows;
    }
  }
}

}  // namespace
}  // namespace breakeven
