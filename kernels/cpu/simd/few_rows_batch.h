// The dense product for many streams, where the matrix has fewer rows than a vector.
#pragma once

#include <utility>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/simd/panel.h"

namespace breakeven {
namespace {

constexpr int few_rows_cols = panel_floats / lanes;

// Adds `count` floats, fewer than twice `piece`, in pieces whose lengths the compiler knows.
template <int piece>
[[gnu::always_inline]] inline void add_few(float* out, const float* sums, int count) {
  if ((count & piece) != 0) {
    float part[piece];
    for (int i = 0; i < piece; ++i) part[i] = out[i] + sums[i];
    for (int i = 0; i < piece; ++i) out[i] = part[i];
    out += piece;
    sums += piece;
  }
  if constexpr (piece > 1) add_few<piece / 2>(out, sums, count);
}

// A vector holds a column. Both the weights and the sums are padded to a whole one.
[[gnu::noinline]] inline void padded_rows(float* out, const float* weights, int rows, int cols,
                                          int col_stride, const float* x, const Streams& streams,
                                          float* copy) {
  constexpr int most = 4 * tile_streams(1);
  alignas(64) float sums[most * lanes];
  const int whole = whole_columns(rows, cols, col_stride);
  for (std::ptrdiff_t col = 0; col < cols; col += few_rows_cols) {
    Tile tile{.out = sums,
              .rows = lanes,
              .cols = std::min<int>(few_rows_cols, cols - col),
              .x_stride = streams.x_stride,
              .out_stride = lanes,
              .copy = copy};
    std::ptrdiff_t j = 0;
    for (const int end = std::min<int>(tile.cols, whole - col); j < end; ++j) {
      store(copy + j * lanes, load(weights + (col + j) * col_stride));
    }
    for (; j < tile.cols; ++j) {
      store(copy + j * lanes, Vector(0.0F));
      add_few<lanes / 2>(copy + j * lanes, weights + (col + j) * col_stride, rows);
    }
    for (std::ptrdiff_t first = 0; first < streams.count; first += most) {
      const int count = std::min<int>(most, streams.count - first);
      for (int s = 0; s < most; ++s) store(sums + s * lanes, Vector(0.0F));
      tile.x = x + first * streams.x_stride + col;
      batch_tiles<1, Reads::copy>(tile, 0, count);
      for (std::ptrdiff_t s = 0; s < count; ++s) {
        add_few<lanes / 2>(out + (first + s) * streams.out_stride, sums + s * lanes, rows);
      }
    }
  }
}

// The sums of neighbouring lanes, those of `a` and then those of `b`.
template <int... lane>
[[gnu::always_inline]] inline Vector add_pairs(Vector::register_type a, Vector::register_type b,
                                               std::integer_sequence<int, lane...> /*lanes*/) {
  return __builtin_shufflevector(a, b, (2 * lane)...) +
         __builtin_shufflevector(a, b, (2 * lane + 1)...);
}

// For `lanes` vectors, each one's total. xsimd 8's haddp gives them out of order on AVX-512.
template <int count = lanes>
[[gnu::always_inline]] inline Vector totals_of(const Vector* vectors) {
  if constexpr (count == 1) {
    return *vectors;
  } else {
    return add_pairs(totals_of<count / 2>(vectors), totals_of<count / 2>(vectors + count / 2),
                     std::make_integer_sequence<int, lanes>());
  }
}

// Each row of `by_row` times each stream's input, for as many streams at once as let all their sums
// be folded into one vector. `cols` is a multiple of `lanes`.
template <int rows>
[[gnu::always_inline]] inline void add_dot_products(float* out, const float* by_row, int cols,
                                                    const float* x, const Streams& streams) {
  constexpr int most = std::min(8, lanes / rows);
  for (std::ptrdiff_t first = 0; first < streams.count; first += most) {
    const int count = std::min<int>(most, streams.count - first);
    const float* inputs[most];
    BREAKEVEN_UNROLL
    for (int s = 0; s < most; ++s) {
      inputs[s] = x + (first + std::min(s, count - 1)) * streams.x_stride;
    }
    Vector sums[lanes];
    BREAKEVEN_UNROLL
    for (Vector& sum : sums) sum = Vector(0.0F);
    for (std::ptrdiff_t col = 0; col < cols; col += lanes) {
      BREAKEVEN_UNROLL
      for (int i = 0; i < most * rows; ++i) {
        sums[i] = xsimd::fma(load(by_row + i % rows * few_rows_cols + col),
                             load(inputs[i / rows] + col), sums[i]);
      }
    }
    float totals[lanes];
    store(totals, totals_of(sums));
    for (std::ptrdiff_t s = 0; s < count; ++s) {
      add_few<lanes / 2>(out + (first + s) * streams.out_stride, totals + s * rows, rows);
    }
  }
}

// A vector holds a piece of a row, from a transposed copy. `cols` is a multiple of `lanes`.
template <int rows>
[[gnu::noinline]] void transposed_rows(float* out, const float* weights, int cols, int col_stride,
                                       const float* x, const Streams& streams, float* copy) {
  for (std::ptrdiff_t col = 0; col < cols; col += few_rows_cols) {
    const int width = std::min<int>(few_rows_cols, cols - col);
    for (std::ptrdiff_t j = 0; j < width; ++j) {
      BREAKEVEN_UNROLL
      for (int row = 0; row < rows; ++row) {
        copy[row * few_rows_cols + j] = weights[(col + j) * col_stride + row];
      }
    }
    add_dot_products<rows>(out, copy, width, x + col, streams);
  }
}

/// `copy` is room for a panel. Padding would leave half of each vector idle, or more; a transposed
/// copy leaves none, but is made one float at a time and so needs enough streams to repay it.
inline void batch_few_rows(float* out, const float* weights, int rows, int cols, int col_stride,
                           const float* x, const Streams& streams, float* copy) {
  std::ptrdiff_t done = 0;
  if (rows <= lanes / 2 && cols >= 4 * lanes && streams.count >= 3 * rows) {
    done = cols - cols % lanes;
    with_constant<1, lanes / 2>(rows, [&](auto count) {
      transposed_rows<count>(out, weights, static_cast<int>(done), col_stride, x, streams, copy);
    });
  }
  if (done == cols) return;
  padded_rows(out, weights + done * col_stride, rows, static_cast<int>(cols - done), col_stride,
              x + done, streams, copy);
}

}  // namespace
}  // namespace breakeven
