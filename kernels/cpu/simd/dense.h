// The dense product for one stream. It is bound by reading the weights, so it reads them in order.
#pragma once

#include <cstdint>

#include "kernels/cpu/simd/tile.h"

namespace breakeven {
namespace {

/// A matrix of up to this many vectors of rows is one tile, and is read from end to end.
constexpr int most_vectors = registers == 32 ? 24 : 14;
/// With fewer vectors than this, aligning them saves less than the extra one costs.
constexpr int least_realigned_vectors = 5;
/// A taller one is read in tiles of this many vectors.
constexpr int tall_vectors = registers / 2;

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

// A load that crosses a cache line costs two. Where all columns miss a vector's boundary alike,
// this is the number of rows ahead of it; otherwise 0.
[[gnu::always_inline]] inline int rows_to_alignment(const float* weights, int col_stride) {
  const int rows = -(reinterpret_cast<std::uintptr_t>(weights) / sizeof(float)) % lanes;
  return col_stride % lanes == 0 ? rows : 0;
}

// One vector for those first `head` rows, and then aligned ones.
[[gnu::noinline]] inline void dense_realigned(float* out, const float* weights, int rows, int cols,
                                              int col_stride, const float* x, int head) {
  with_constant<least_realigned_vectors, most_vectors>(
      1 + vectors_for(rows - head), [&](auto vectors) __attribute__((noinline)) {
        add_tile<vectors, 1>({out, weights, x, col_stride, rows, cols, head});
      });
}

// A single row with no gaps, as a gain or a voice detector has, fills whole vectors.
[[gnu::noinline]] inline void dense_one_row(float* out, const float* weights, int cols,
                                            const float* x) {
  Vector sums[4] = {Vector(0.0F), Vector(0.0F), Vector(0.0F), Vector(0.0F)};
  in_turn(
      sums, cols / lanes, [&](Vector & sum) __attribute__((always_inline)) {
        sum = xsimd::fma(load(weights), load(x), sum);
        weights += lanes;
        x += lanes;
      });
  float parts[lanes];
  store(parts, (sums[0] + sums[1]) + (sums[2] + sums[3]));
  float total = 0;
  for (int col = 0; col < cols % lanes; ++col) total += weights[col] * x[col];
  for (int i = 0; i < lanes; i += 4)
    total += (parts[i] + parts[i + 2]) + (parts[i + 1] + parts[i + 3]);
  *out += total;
}

// Fewer rows than a vector has. Whole vectors are read, and their spare lanes are dropped.
[[gnu::noinline]] inline void dense_few_rows(float* out, const float* weights, int rows, int cols,
                                             int col_stride, const float* x) {
  if (rows == 1 && col_stride == 1) return dense_one_row(out, weights, cols, x);
  const int whole = whole_columns(rows, cols, col_stride);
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

// All rows of a few columns.
template <int vectors = tall_vectors>
[[gnu::always_inline]] inline void dense_band(float* out, const float* weights, int rows, int cols,
                                              int col_stride, const float* x) {
  constexpr int tile_rows = vectors * lanes;
  int row = 0;
  if (const int head = rows_to_alignment(weights, col_stride); head != 0) {
    row = head + (vectors - 1) * lanes;
    dense_realigned(out, weights, row, cols, col_stride, x, head);
  }
  for (; rows - row >= tile_rows + lanes || rows - row == tile_rows; row += tile_rows) {
    add_tile<vectors, 1>({out + row, weights + row, x, col_stride, tile_rows, cols});
  }
  if (row < rows) dense_short(out + row, weights + row, rows - row, cols, col_stride, x);
}

template <int vectors = tall_vectors>
[[gnu::noinline]] void adjacent_bands(float* out, const float* weights, int rows, int cols,
                                      int col_stride, const float* x, int width) {
  for (std::ptrdiff_t col = 0; col < cols; col += width) {
    dense_band<vectors>(out, weights + col * col_stride, rows, std::min<int>(width, cols - col),
                        col_stride, x + col);
  }
}

// Each band takes one column from each quarter of the matrix, which is so read in four unbroken
// runs.
[[gnu::noinline]] inline void spread_bands(float* out, const float* weights, int rows, int cols,
                                           int col_stride, const float* x) {
  constexpr int runs = 4;
  const int run_cols = cols / runs;
  for (int col = 0; col < run_cols; ++col) {
    float factors[runs];
    for (int run = 0; run < runs; ++run) factors[run] = x[run * run_cols + col];
    dense_band(out, weights + col * col_stride, rows, runs, run_cols * col_stride, factors);
  }
  if (const int done = runs * run_cols; done < cols) {
    adjacent_bands(out, weights + done * col_stride, rows, cols - done, col_stride, x + done, runs);
  }
}

// From main memory, Intel's server cores read 16 columns at once about as fast as 8, and on some
// hosts Eigen gains by it, unless the columns lie far apart. Zen 1 takes a third longer on so many.
[[gnu::always_inline]] inline bool follows_many_runs([[maybe_unused]] int col_stride) {
#if defined(__AVX512F__)
  return col_stride < 8192 && __builtin_cpu_is("intel");
#else
  return false;
#endif
}

// Wide bands load and store `out` least often. But the prefetcher follows only a few runs of
// addresses, and a matrix beyond the L2 cache depends on it, as does one whose every load crosses
// a cache line.
[[gnu::noinline]] inline void dense_tall(float* out, const float* weights, int rows, int cols,
                                         int col_stride, const float* x) {
  const bool crosses_lines = sizeof(Vector) == line_bytes && col_stride % lanes != 0;
  if (std::int64_t{rows} * cols < beyond_l2_floats && rows < 2048 && !crosses_lines) {
    adjacent_bands(out, weights, rows, cols, col_stride, x, 32);
  } else if (std::int64_t{col_stride} * cols < beyond_l3_floats) {
    spread_bands(out, weights, rows, cols, col_stride, x);
  } else if (follows_many_runs(col_stride)) {
    adjacent_bands<8>(out, weights, rows, cols, col_stride, x, 16);
  } else {
    adjacent_bands(out, weights, rows, cols, col_stride, x, 8);
  }
}

inline void dense(float* out, const float* weights, int rows, int cols, int col_stride,
                  const float* x) {
  if (rows < lanes) return dense_few_rows(out, weights, rows, cols, col_stride, x);
  if (rows >= (least_realigned_vectors - 1) * lanes) {
    const int head = rows_to_alignment(weights, col_stride);
    if (rows + (head != 0 ? lanes - head : 0) > most_vectors * lanes) {
      return dense_tall(out, weights, rows, cols, col_stride, x);
    }
    if (head != 0) return dense_realigned(out, weights, rows, cols, col_stride, x, head);
  }
  dense_short(out, weights, rows, cols, col_stride, x);
}

}  // namespace
}  // namespace breakeven
