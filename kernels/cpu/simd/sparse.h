// The sparse product, for one stream and for many.
#pragma once

#include <cstring>

#include "breakeven/shape.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/simd/tile.h"

namespace breakeven {
namespace {

constexpr int block_vectors = block_rows / lanes;
constexpr int sparse_streams = std::min(8, (registers - block_vectors - 2) / block_vectors);

/// Adds the `count` blocks of one group to 16 rows of `out`, for each of `streams` streams.
template <int streams, bool prefetches = false>
[[gnu::always_inline]] inline void add_group(float* out, std::ptrdiff_t out_stride,
                                             const float* weights, const int* columns, int count,
                                             const float* x, std::ptrdiff_t x_stride) {
  constexpr int sets = std::clamp(chains_in_flight / (block_vectors * streams), 1, 4);
  const Tile group{.out = out, .rows = block_rows, .x_stride = x_stride, .out_stride = out_stride};
  Sums<sets, streams, block_vectors> sums(group);
  sums.add(
      count, [&](auto& set) __attribute__((always_inline)) {
        add_column<block_vectors, streams, Reads::matrix>(set, group, weights, nullptr,
                                                          x + *columns++);
        if (prefetches) prefetch<block_vectors, 1>(weights, 16 * line_bytes);
        weights += block_rows;
      });
  sums.finish(group);
}

// A last group of fewer than 16 rows.
[[gnu::noinline]] inline void add_partial_group(float* out, int rows, const float* weights,
                                                const int* idx, const float* x) {
  float sums[block_rows] = {};
  add_group<1>(sums, 0, weights, idx + 1, *idx, x, 0);
  for (int row = 0; row < rows; ++row) out[row] += sums[row];
}

template <int streams, bool prefetches = false>
[[gnu::always_inline]] inline void add_groups(float* out, std::ptrdiff_t out_stride,
                                              const float* weights, int rows, const int* idx,
                                              const float* x, std::ptrdiff_t x_stride) {
  for (; rows >= block_rows; rows -= block_rows, out += block_rows) {
    const int count = *idx++;
    add_group<streams, prefetches>(out, out_stride, weights, idx, count, x, x_stride);
    idx += count;
    weights += std::ptrdiff_t{count} * block_rows;
  }
  for (int s = 0; rows > 0 && s < streams; ++s) {
    add_partial_group(out + s * out_stride, rows, weights, idx, x + s * x_stride);
  }
}

inline void sparse(float* out, const float* weights, int rows, const int* idx, const float* x) {
  // Loads that all cross a cache line are slow to miss the L1 cache.
  if (sizeof(Vector) == line_bytes && !is_aligned(weights)) {
    return add_groups<1, true>(out, 0, weights, rows, idx, x, 0);
  }
  add_groups<1>(out, 0, weights, rows, idx, x, 0);
}

// A few streams at a time, whose inputs stay in the L1 cache, go through a slab of groups that
// stays in the L2 cache.
inline void sparse_batch(float* out, const float* weights, int rows, const int* idx, const float* x,
                         const Streams& streams) {
  constexpr std::ptrdiff_t slab_blocks = 3072;
  for (int row = 0; row < rows;) {
    int groups = 0;
    std::ptrdiff_t blocks = 0;
    for (; blocks < slab_blocks && groups * block_rows < rows - row; ++groups) {
      blocks += idx[blocks + groups];
    }
    const int height = std::min(groups * block_rows, rows - row);
    for (int s = 0; s < streams.count; s += sparse_streams) {
      with_constant<1, sparse_streams>(
          std::min(sparse_streams, streams.count - s), [&](auto count) __attribute__((noinline)) {
            add_groups<count>(out + s * streams.out_stride + row, streams.out_stride, weights,
                              height, idx, x + s * streams.x_stride, streams.x_stride);
          });
    }
    row += height;
    idx += blocks + groups;
    weights += blocks * block_rows;
  }
}

// Opus's blocks of 8 rows by 4 columns. Each column of a block has a chain of sums of its own.
inline void sparse_8x4(float* out, const float* weights, const int* idx, int rows, const float* x) {
  constexpr int width = std::min(lanes, 8);
  constexpr int vectors = 8 / width;
  using Rows [[gnu::vector_size(width * sizeof(float))]] = float;
  for (; rows > 0; rows -= 8, out += 8) {
    Rows sums[4][vectors] = {};
    for (int count = *idx++; count > 0; --count) {
      const float* factors = x + *idx++;
      BREAKEVEN_UNROLL
      for (int i = 0; i < 4 * vectors; ++i, weights += width) {
        Rows column;
        std::memcpy(&column, weights, sizeof column);
        sums[i / vectors][i % vectors] += column * factors[i / vectors];
      }
    }
    Rows totals[vectors];
    for (int v = 0; v < vectors; ++v) {
      totals[v] = (sums[0][v] + sums[1][v]) + (sums[2][v] + sums[3][v]);
    }
    if (rows < 8) {
      std::memcpy(out, totals, rows * sizeof(float));
    } else {
      std::memcpy(out, totals, sizeof totals);
    }
  }
}

}  // namespace
}  // namespace breakeven
