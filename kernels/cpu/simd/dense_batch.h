// The dense product for many streams, which is bound by arithmetic. Each vector of weights that is
// loaded serves several streams, and each panel of weights serves them all from the L1 cache.
#pragma once

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/simd/dense.h"
#include "kernels/cpu/simd/few_rows_batch.h"
#include "kernels/cpu/simd/panel.h"

namespace breakeven {
namespace {

/// A panel that is read where it lies comes from the L2 cache in any case, and may be wider.
constexpr int uncopied_cols = 512;

// With room for a copy, the first tile makes one as it goes. The copy is aligned and has no stride,
// so the other tiles find it in the L1 cache whatever the matrix's layout.
template <int vectors>
[[gnu::always_inline]] inline void batch_panel(const Tile& panel, int streams) {
  constexpr int most = tile_streams(vectors);
  if (panel.copy == nullptr || streams <= most) {
    return batch_tiles<vectors, Reads::matrix>(panel, 0, streams);
  }
  batch_tile<vectors, most, Reads::matrix_into_copy>(panel, 0);
  batch_tiles<vectors, Reads::copy>(panel, most, streams);
}

// A copy costs about as much as a tile. It pays for many streams, and for a matrix that is slow to
// read again: one that is misaligned, or large, or whose columns fall on the same cache sets.
inline bool copy_pays(const float* weights, int col_stride, std::int64_t floats, int streams) {
  const bool aligned = col_stride % lanes == 0 && is_aligned(weights);
  return streams > 40 || !aligned || floats >= beyond_l2_floats || col_stride % 256 == 0;
}

// A few streams through a large matrix still wait for memory, which serves few columns at a time
// best.
inline int batch_cols(int rows, std::int64_t floats, int streams) {
  if (rows < 512 || floats < beyond_l3_floats) return panel_cols;
  return std::max(8, 2 * std::min(streams, panel_cols / 2));
}

[[gnu::noinline]] inline void batch_panels(float* out, const float* weights, int rows, int cols,
                                           int col_stride, const float* x, const Streams& streams,
                                           bool copies) {
  alignas(64) float copy[panel_floats];
  if (rows < lanes) return batch_few_rows(out, weights, rows, cols, col_stride, x, streams, copy);
  const std::int64_t floats = std::int64_t{rows} * cols;
  const int width = copies ? batch_cols(rows, floats, streams.count) : uncopied_cols;
  for (std::ptrdiff_t col = 0; col < cols; col += width) {
    for (int row = 0; row < rows;) {
      // The last panel gets at least two vectors, so that a partial one has a neighbour to overlap.
      const int left = vectors_for(rows - row);
      const int vectors = left <= panel_vectors ? left : std::min(panel_vectors, left - 2);
      const Tile tile{.out = out + row,
                      .weights = weights + col * col_stride + row,
                      .x = x + col,
                      .col_stride = col_stride,
                      .rows = std::min(vectors * lanes, rows - row),
                      .cols = std::min<int>(width, cols - col),
                      .x_stride = streams.x_stride,
                      .out_stride = streams.out_stride,
                      .copy = copies ? copy : nullptr,
                      .prefetches = floats >= beyond_l2_floats};
      with_constant<1, panel_vectors>(vectors,
                                      [&](auto count) { batch_panel<count>(tile, streams.count); });
      row += tile.rows;
    }
  }
}

inline void dense_batch(float* out, const float* weights, int rows, int cols, int col_stride,
                        const float* x, const Streams& streams) {
  if (streams.count == 1) return dense(out, weights, rows, cols, col_stride, x);
  batch_panels(out, weights, rows, cols, col_stride, x, streams,
               copy_pays(weights, col_stride, std::int64_t{rows} * cols, streams.count));
}

inline void near_batch(float* out, const float* weights, int rows, int cols, int col_stride,
                       const float* x, const Streams& streams) {
  batch_panels(out, weights, rows, cols, col_stride, x, streams, false);
}

}  // namespace
}  // namespace breakeven
