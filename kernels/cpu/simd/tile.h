// The inner loop of every dense product: a tile of the output, held in registers.
#pragma once

#include <algorithm>

#include "kernels/cpu/simd/vector.h"

namespace breakeven {
namespace {

/// Multiply-adds that must be independent to fill two pipes of four cycles.
constexpr int chains_in_flight = 8;

constexpr int vectors_for(int rows) { return (rows + lanes - 1) / lanes; }

/// At least `lanes` rows, over some columns and streams.
///
/// The first vector starts at row 0, the second at `second_row`, and the last ends with the last
/// row. So the outer two may overlap their neighbours, and compute the same values for those rows.
/// That serves any number of rows, and any alignment, with no mask and no scalar loop.
struct Tile {
  float* out;
  const float* weights;
  const float* x;
  std::ptrdiff_t col_stride;
  int rows;
  int cols;
  int second_row = lanes;
  std::ptrdiff_t x_stride = 0;
  std::ptrdiff_t out_stride = 0;
  float* copy = nullptr;  ///< room for the tile's weights, aligned and without gaps
};

enum class Reads { matrix, matrix_into_copy, copy };

template <int vectors>
[[gnu::always_inline]] inline std::ptrdiff_t first_row(const Tile& tile, int vector) {
  if (vector == 0) return 0;
  if (vector == vectors - 1) return tile.rows - lanes;
  return std::ptrdiff_t{tile.second_row} + (vector - 1) * lanes;
}

template <int vectors, int streams, Reads reads>
[[gnu::always_inline]] inline void add_column(Vector (&sums)[streams][vectors], const Tile& tile,
                                              const float* weights, float* copy, const float* x) {
  Vector column[vectors];
  BREAKEVEN_UNROLL
  for (int s = 0; s < streams; ++s) {
    const Vector factor(x[s * tile.x_stride]);
    BREAKEVEN_UNROLL
    for (int v = 0; v < vectors; ++v) {
      if (s == 0) {
        column[v] =
            load(reads == Reads::copy ? copy + v * lanes : weights + first_row<vectors>(tile, v));
        if (reads == Reads::matrix_into_copy) store(copy + v * lanes, column[v]);
      }
      sums[s][v] = xsimd::fma(column[v], factor, sums[s][v]);
    }
  }
}

// A small tile keeps several sets of sums, which take the columns in turn.

template <int sets, int streams, int vectors>
[[gnu::always_inline]] inline void clear(Vector (&sums)[sets][streams][vectors]) {
  BREAKEVEN_UNROLL
  for (int i = 0; i < sets * streams * vectors; ++i) {
    sums[i / vectors / streams][i / vectors % streams][i % vectors] = Vector(0.0F);
  }
}

template <typename Set, int sets, typename Add>
[[gnu::always_inline]] inline void in_turn(Set (&sums)[sets], int count, const Add& add_next) {
  for (; count >= sets; count -= sets) {
    BREAKEVEN_UNROLL
    for (int set = 0; set < sets; ++set) add_next(sums[set]);
  }
  BREAKEVEN_UNROLL
  for (int set = 0; set < sets - 1; ++set) {
    if (set < count) add_next(sums[set]);
  }
}

template <int sets, int streams, int vectors>
[[gnu::always_inline]] inline void add_sums(Vector (&sums)[sets][streams][vectors],
                                            const Tile& tile) {
  BREAKEVEN_UNROLL
  for (int s = 0; s < streams; ++s) {
    float* out = tile.out + s * tile.out_stride;
    // Vectors may overlap, so all are read before any is written.
    BREAKEVEN_UNROLL
    for (int v = 0; v < vectors; ++v) {
      BREAKEVEN_UNROLL
      for (int set = 1; set < sets; ++set) sums[0][s][v] += sums[set][s][v];
      sums[0][s][v] += load(out + first_row<vectors>(tile, v));
    }
    BREAKEVEN_UNROLL
    for (int v = 0; v < vectors; ++v) store(out + first_row<vectors>(tile, v), sums[0][s][v]);
  }
}

template <int vectors, int streams, Reads reads = Reads::matrix>
[[gnu::always_inline]] inline void add_tile(const Tile tile) {
  constexpr int sets = (chains_in_flight + vectors * streams - 1) / (vectors * streams);
  Vector sums[sets][streams][vectors];
  clear(sums);
  const float* weights = tile.weights;
  const float* x = tile.x;
  float* copy = tile.copy;
  in_turn(
      sums, tile.cols, [&](auto& set) __attribute__((always_inline)) {
        add_column<vectors, streams, reads>(set, tile, weights, copy, x++);
        weights += tile.col_stride;
        if (reads != Reads::matrix) copy += vectors * lanes;
      });
  add_sums(sums, tile);
}

/// Calls `function` with `value`, which is from `least` to `most`, as a compile-time constant.
template <int least, int most, typename Function>
[[gnu::always_inline]] inline void with_constant(int value, const Function& function) {
  if constexpr (least == most) {
    function(std::integral_constant<int, least>());
  } else if (constexpr int middle = (least + most) / 2; value <= middle) {
    with_constant<least, middle>(value, function);
  } else {
    with_constant<middle + 1, most>(value, function);
  }
}

}  // namespace
}  // namespace breakeven
