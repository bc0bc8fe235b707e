// The dense product for many streams, which is bound by arithmetic. Each vector of weights that is
// loaded serves several streams, and each panel of weights serves them all from the L1 cache.
#pragma once

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/simd/dense.h"

namespace breakeven {
namespace {

constexpr int panel_vectors = 4;
constexpr int panel_cols = 128;
/// A panel that is read where it lies comes from the L2 cache in any case, and may be wider.
constexpr int uncopied_cols = 512;

/// Three quarters of the registers hold sums, or fewer where each product needs one of its own.
/// Beyond eight streams their addresses would spill.
constexpr int tile_streams(int vectors) {
  const int sums = this_set == InstructionSet::sse2 ? 10 : registers * 3 / 4;
  return std::min(8, sums / vectors);
}

template <int vectors, int streams, Reads reads>
[[gnu::always_inline]] inline void add_streams(Tile tile, std::ptrdiff_t first) {
  tile.x += first * tile.x_stride;
  tile.out += first * tile.out_stride;
  tile.second_row = lanes;  // as it always is here; now the compiler knows
  add_tile<vectors, streams, reads>(tile);
}

template <int vectors, int streams, Reads reads>
[[gnu::noinline]] void batch_tile(const Tile& panel, int first) {
  add_streams<vectors, streams, reads>(panel, first);
}

// Returns the first stream that is left over.
template <int vectors, Reads reads>
[[gnu::noinline]] int whole_tiles(const Tile& panel, int first, int end) {
  constexpr int most = tile_streams(vectors);
  Tile tile = panel;        // which no store to `out` can change
  tile.prefetches = false;  // a panel that needs it has a copy, whose first tile has asked
  for (; end - first >= most; first += most) add_streams<vectors, most, reads>(tile, first);
  return first;
}

template <int vectors, Reads reads>
[[gnu::always_inline]] inline void batch_tiles(const Tile& panel, int first, int end) {
  constexpr int most = tile_streams(vectors);
  if (end - first > most) first = whole_tiles<vectors, reads>(panel, first, end);
  if (first == end) return;
  with_constant<1, most>(end - first,
                         [&](auto count) { batch_tile<vectors, count, reads>(panel, first); });
}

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

// Fewer rows than a vector has. Both the weights and the sums are padded to a whole one.
[[gnu::noinline]] inline void batch_few_rows(float* out, const float* weights, int rows, int cols,
                                             int col_stride, const float* x, const Streams& streams,
                                             float* copy) {
  constexpr int width = panel_vectors * panel_cols;
  constexpr int most = 4 * tile_streams(1);
  alignas(64) float sums[most * lanes];
  for (std::ptrdiff_t col = 0; col < cols; col += width) {
    Tile tile{.out = sums,
              .rows = lanes,
              .cols = std::min<int>(width, cols - col),
              .x_stride = streams.x_stride,
              .out_stride = lanes,
              .copy = copy};
    for (std::ptrdiff_t j = 0; j < tile.cols; ++j) {
      const float* column = weights + (col + j) * col_stride;
      if ((cols - 1 - col - j) * col_stride + rows >= lanes) {
        store(copy + j * lanes, load(column));
      } else {
        for (int row = 0; row < lanes; ++row) copy[j * lanes + row] = row < rows ? column[row] : 0;
      }
    }
    for (std::ptrdiff_t first = 0; first < streams.count; first += most) {
      const int count = std::min<int>(most, streams.count - first);
      for (int s = 0; s < most; ++s) store(sums + s * lanes, Vector(0.0F));
      tile.x = x + first * streams.x_stride + col;
      batch_tiles<1, Reads::copy>(tile, 0, count);
      for (int row = 0; row < rows; ++row) {
        float* to = out + first * streams.out_stride + row;
        for (int s = 0; s < count; ++s) to[s * streams.out_stride] += sums[s * lanes + row];
      }
    }
  }
}

inline void dense_batch(float* out, const float* weights, int rows, int cols, int col_stride,
                        const float* x, const Streams& streams) {
  if (streams.count == 1) return dense(out, weights, rows, cols, col_stride, x);
  alignas(64) float copy[panel_vectors * lanes * panel_cols];
  if (rows < lanes) return batch_few_rows(out, weights, rows, cols, col_stride, x, streams, copy);
  const std::int64_t floats = std::int64_t{rows} * cols;
  const bool copies = copy_pays(weights, col_stride, floats, streams.count);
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

}  // namespace
}  // namespace breakeven
