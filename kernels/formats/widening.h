// The dense product for weights that are widened to float32 as they are read. A `Format` has the
// type `Stored` of one weight, and `widen`, which reads a vector of them.
#pragma once

#include <cstring>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/simd/tile.h"

namespace breakeven {
namespace {

constexpr int widening_vectors = 8;

// `rows` is as in a Tile.
template <typename Format, int vectors, bool is_far>
[[gnu::always_inline]] inline void widening_tile(float* out, const typename Format::Stored* weights,
                                                 int rows, int cols, std::ptrdiff_t col_stride,
                                                 const float* x) {
  const Tile tile{.out = out, .rows = rows};
  Sums<std::clamp(chains_in_flight / vectors, 1, 4), 1, vectors> sums(tile);
  sums.add(
      cols, [&](auto& set) __attribute__((always_inline)) {
        const Vector factor(*x++);
        BREAKEVEN_UNROLL
        for (int v = 0; v < vectors; ++v) {
          const Vector column = Format::widen(weights + first_row<vectors>(tile, v));
          set[0][v] = xsimd::fma(column, factor, set[0][v]);
        }
        if (is_far) prefetch<(vectors + 1) / 2, 1>(weights, 8 * line_bytes);
        weights += col_stride;
      });
  sums.finish(tile);
}

// All rows, at least a vector of them, of a few columns. Far weights are asked for ahead, and more
// evenly in short tiles.
template <typename Format, bool is_far = false>
[[gnu::noinline]] void widening_band(float* out, const typename Format::Stored* weights, int rows,
                                     int cols, std::ptrdiff_t col_stride, const float* x) {
  constexpr int most = is_far ? widening_vectors / 2 : widening_vectors;
  constexpr int tile_rows = most * lanes;
  for (; rows >= tile_rows + lanes; rows -= tile_rows, out += tile_rows, weights += tile_rows) {
    widening_tile<Format, most, is_far>(out, weights, tile_rows, cols, col_stride, x);
  }
  with_constant<1, most + 1>(vectors_for(rows), [&](auto vectors) {
    widening_tile<Format, vectors, is_far>(out, weights, rows, cols, col_stride, x);
  });
}

// Fewer weights than a vector has, and zeros.
template <typename Format>
[[gnu::always_inline]] inline Vector widen_first(const typename Format::Stored* weights,
                                                 int count) {
  typename Format::Stored padded[lanes] = {};
  std::memcpy(padded, weights, count * sizeof *weights);
  return Format::widen(padded);
}

// Whole vectors are read where they end inside the weights, and their spare lanes are dropped.
template <typename Format>
[[gnu::noinline]] void widening_few_rows(float* out, const typename Format::Stored* weights,
                                         int rows, int cols, int col_stride, const float* x) {
  const int whole = whole_columns(rows, cols, col_stride);
  float sums[lanes] = {};
  widening_band<Format>(sums, weights, lanes, whole, col_stride, x);
  Vector all = load(sums);
  for (std::ptrdiff_t col = whole; col < cols; ++col) {
    all = xsimd::fma(widen_first<Format>(weights + col * col_stride, rows), Vector(x[col]), all);
  }
  store(sums, all);
  for (int row = 0; row < rows; ++row) out[row] += sums[row];
}

template <typename Format>
void widening_dense(float* out, const void* data, int rows, int cols, int col_stride,
                    const float* x) {
  const auto* weights = static_cast<const typename Format::Stored*>(data);
  if (rows < lanes) return widening_few_rows<Format>(out, weights, rows, cols, col_stride, x);
  const bool is_short = rows <= (widening_vectors + 1) * lanes;
  std::ptrdiff_t col = 0;
  // Beyond the L2 cache each band takes a column from each part of the matrix, which is so read in
  // a few unbroken runs.
  if (!is_short && std::int64_t{rows} * cols >= beyond_l2_floats) {
    constexpr int runs = 8;
    const std::ptrdiff_t run_cols = cols / runs;
    for (; col < run_cols; ++col) {
      float factors[runs];
      for (int run = 0; run < runs; ++run) factors[run] = x[run * run_cols + col];
      widening_band<Format, true>(out, weights + col * col_stride, rows, runs,
                                  run_cols * col_stride, factors);
    }
    col = runs * run_cols;
  }
  // Wide bands load and store `out` least often, but the prefetcher follows only so many columns.
  for (const int width = is_short ? cols : 32; col < cols; col += width) {
    widening_band<Format>(out, weights + col * col_stride, rows, std::min<int>(width, cols - col),
                          col_stride, x + col);
  }
}

// Into columns of whole vectors. With fewer rows than that, `whole` columns can be read so.
template <typename Format>
[[gnu::always_inline]] inline void widen_panel(float* panel, const typename Format::Stored* weights,
                                               int rows, int cols, int col_stride,
                                               std::ptrdiff_t whole, bool prefetches) {
  for (std::ptrdiff_t col = 0; col < cols; ++col, panel += vectors_for(rows) * lanes) {
    const auto* column = weights + col * col_stride;
    const auto widen_at = [&](std::ptrdiff_t row) __attribute__((always_inline)) {
      store(panel + row, Format::widen(column + row));
    };
    if (rows < lanes) {
      store(panel, col < whole ? Format::widen(column) : widen_first<Format>(column, rows));
      continue;
    }
    std::ptrdiff_t row = 0;
    for (; row + 4 * lanes <= rows; row += 4 * lanes) {
      BREAKEVEN_UNROLL
      for (int v = 0; v < 4; ++v) widen_at(row + v * lanes);
      if (prefetches) prefetch<sizeof *weights, 2>(column + row, rows * sizeof *weights);
    }
    for (; row < rows; row += lanes) widen_at(std::min<std::ptrdiff_t>(row, rows - lanes));
  }
}

// Each panel is widened into the L1 cache once, for the float32 kernel.
template <typename Format>
void widening_batch(float* out, const void* data, int rows, int cols, int col_stride,
                    const float* x, const Streams& streams) {
  if (streams.count == 1) return widening_dense<Format>(out, data, rows, cols, col_stride, x);
  const auto* weights = static_cast<const typename Format::Stored*>(data);
  const auto multiply = compiled_table<CpuKernels, this_set>().near_batch;
  constexpr int room = 6144;
  constexpr int least_rows = 4 * lanes;
  alignas(line_bytes) float panel[room];
  // A few streams still wait for memory, which serves few columns at a time best.
  const bool is_far = std::int64_t{rows} * cols >= beyond_l2_floats;
  const int most_cols = room / std::min(vectors_for(rows) * lanes, least_rows);
  const int width = std::min(
      cols, is_far && rows >= 512 ? std::clamp(streams.count, 4, most_cols / 4) * 4 : most_cols);
  const int height = std::max(1, room / width / least_rows) * least_rows;
  const int whole = rows < lanes ? whole_columns(rows, cols, col_stride) : cols;
  for (std::ptrdiff_t col = 0; col < cols; col += width) {
    const int part_cols = std::min<int>(width, cols - col);
    for (int row = 0; row < rows;) {
      // The last panel gets at least a vector of rows.
      const int left = rows - row;
      const int part_rows = left <= height ? left : left < height + lanes ? height - lanes : height;
      widen_panel<Format>(panel, weights + col * col_stride + row, part_rows, part_cols, col_stride,
                          whole - col, is_far);
      multiply(out + row, panel, part_rows, part_cols, vectors_for(part_rows) * lanes, x + col,
               streams);
      row += part_rows;
    }
  }
}

template <typename Format>
constexpr ProductKernels widening_kernels{{widening_dense<Format>}, widening_batch<Format>};

}  // namespace
}  // namespace breakeven
