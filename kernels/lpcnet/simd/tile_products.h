// The frame's products for a tile of streams. Unlike the general kernels they know their strides
// and whole groups at compile time, and start from a bias instead of adding to `out`.
#pragma once

#include <algorithm>

#include "cases/lpcnet.h"
#include "kernels/cpu/simd/tile.h"
#include "kernels/lpcnet/frame_kernels.h"

namespace breakeven {
namespace {

constexpr int group_vectors = block_rows / lanes;

/// Beside the sums, the registers hold one column of weights and one input.
constexpr int widest_tile = std::min(max_tile_streams, (registers - 1) / group_vectors - 1);

/// Calls `visit(sum, stream, row)` for each vector.
template <int streams, int vectors, typename Visit>
[[gnu::always_inline]] inline void for_each_sum(Vector (&sums)[streams][vectors],
                                                const Visit& visit) {
  BREAKEVEN_UNROLL
  for (int s = 0; s < streams; ++s) {
    BREAKEVEN_UNROLL
    for (int v = 0; v < vectors; ++v) visit(sums[s][v], s, v * lanes);
  }
}

/// Adds one column of weights, whose groups of 16 rows are `panel_floats` apart.
template <int streams, int vectors>
[[gnu::always_inline]] inline void add_panel_column(Vector (&sums)[streams][vectors],
                                                    const float* weights,
                                                    std::ptrdiff_t panel_floats, const float* x) {
  for_each_sum(sums, [&](Vector& sum, int s, int row) {
    const Vector column = load(weights + row / block_rows * panel_floats + row % block_rows);
    sum = xsimd::fma(column, Vector(x[s * tile_row_floats]), sum);
  });
}

template <int streams, int panels>
void multiply_panels(float* out, const float* weights, int cols, const float* x, const float* start,
                     int start_stride) {
  Vector sums[streams][panels * group_vectors];
  for_each_sum(sums,
               [&](Vector& sum, int s, int row) { sum = load(start + s * start_stride + row); });
  const float* const end = x + cols;
  do {
    add_panel_column(sums, weights, std::ptrdiff_t{cols} * block_rows, x);
    weights += block_rows;
  } while (++x != end);
  for_each_sum(sums,
               [&](Vector& sum, int s, int row) { store(out + s * tile_row_floats + row, sum); });
}

template <int streams>
[[gnu::flatten]] void tile_dense(float* out, const float* weights, int rows, int cols,
                                 const float* x, const float* start, int start_stride) {
  // Three panels are the whole of gru_b's gates.
  constexpr int panels =
      3 * group_vectors * streams + std::min(3 * group_vectors, streams) < registers ? 3 : 1;
  int row = 0;
  for (; row + panels * block_rows <= rows; row += panels * block_rows) {
    multiply_panels<streams, panels>(out + row, weights + row * cols, cols, x, start + row,
                                     start_stride);
  }
  for (; panels > 1 && row < rows; row += block_rows) {
    multiply_panels<streams, 1>(out + row, weights + row * cols, cols, x, start + row,
                                start_stride);
  }
}

struct SparseCursor {
  const float* weights;
  const int* idx;
};

/// The next 16 rows of gru_a's recurrent term, whose diagonal starts at `own_state`. With each
/// block it calls `meanwhile`.
template <int streams, typename Meanwhile>
[[gnu::always_inline]] inline void recurrent_group(float* recur, SparseCursor& at,
                                                   const float* diagonal, const float* bias,
                                                   const float* state, const float* own_state,
                                                   const Meanwhile& meanwhile) {
  constexpr int sets = std::clamp(chains_in_flight / (group_vectors * streams), 1, 4);
  Vector sums[sets][streams][group_vectors];
  clear(sums);
  for_each_sum(sums[0], [&](Vector& sum, int s, int row) {
    sum = xsimd::fma(load(diagonal + row), load(own_state + s * tile_row_floats + row),
                     load(bias + row));
  });
  const int count = *at.idx++;
  in_turn(
      sums, count, [&](auto& set) __attribute__((always_inline)) {
        meanwhile();
        const float* x = state + *at.idx++;
        // Left to itself the compiler indexes each load, which Intel cores split in two.
        asm("" : "+r"(x));
        add_panel_column(set, at.weights, 0, x);
        at.weights += block_rows;
      });
  for_each_sum(sums[0], [&](Vector& sum, int s, int row) {
    BREAKEVEN_UNROLL
    for (int set = 1; set < sets; ++set) sum += sums[set][s][row / lanes];
    store(recur + s * tile_row_floats + row, sum);
  });
}

// The tables are larger than an L2 cache. A group of the candidate gate has about as many blocks
// as a table row has cache lines, so each such group fetches one row, a line for each block.
template <int streams>
[[gnu::flatten]] void tile_recurrent_a(float* recur, const float* weights, const int* idx,
                                       const float* diagonal, const float* bias, const float* state,
                                       const float* const* table_rows) {
  using lpcnet::units_a;
  static_assert(3 * streams <= units_a / block_rows);
  constexpr int first_fetching_row = 3 * units_a - 3 * streams * block_rows;
  SparseCursor at{weights, idx};
  int row = 0;
  for (; row < first_fetching_row; row += block_rows) {
    recurrent_group<streams>(recur + row, at, diagonal + row, bias + row, state,
                             state + row % units_a, [] {});
  }
  for (; row < 3 * units_a; row += block_rows) {
    // An integer, since it may pass the table's end.
    auto line = reinterpret_cast<std::uintptr_t>(*table_rows++);
    const auto fetch_line = [&]() __attribute__((always_inline)) {
      __builtin_prefetch(reinterpret_cast<const void*>(line), 0, 2);
      line += 64;
    };
    recurrent_group<streams>(recur + row, at, diagonal + row, bias + row, state,
                             state + row % units_a, fetch_line);
  }
}

}  // namespace
}  // namespace breakeven
