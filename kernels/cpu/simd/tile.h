// The inner loop of every dense product: a tile of the output, held in registers.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/cpu/simd/vector.h"

namespace breakeven {
namespace {

/// Multiply-adds that must be independent to fill two pipes of four cycles.
constexpr int chains_in_flight = 8;

/// From about these sizes on, a matrix does not stay in one core's share of a cache.
constexpr std::int64_t beyond_l2_floats = 1 << 18;
constexpr std::int64_t beyond_l3_floats = 1 << 21;

constexpr int vectors_for(int rows) { return (rows + lanes - 1) / lanes; }

[[gnu::always_inline]] inline bool is_aligned(const float* values) {
  return reinterpret_cast<std::uintptr_t>(values) % sizeof(Vector) == 0;
}

/// With fewer rows than a vector has: how many columns can be read as whole vectors, which must end
/// inside the weights.
[[gnu::always_inline]] inline int whole_columns(int rows, int cols, int col_stride) {
  for (std::ptrdiff_t floats = rows; cols > 0 && floats < lanes; floats += col_stride) --cols;
  return cols;
}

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
  /// A batch walks more columns at once than the processor's own prefetcher can follow. Asking for
  /// the next rows helps a matrix that does not fit the L2 cache, and slows any other.
  bool prefetches = false;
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
  // Each weight and factor is loaded at its first use. The order of the products lets only the
  // fewer of the two kinds stay in registers.
  Vector column[vectors];
  Vector factors[streams];
  BREAKEVEN_UNROLL
  for (int i = 0; i < vectors * streams; ++i) {
    const int v = vectors <= streams ? i % vectors : i / streams;
    const int s = vectors <= streams ? i / vectors : i % streams;
    if (v == 0) factors[s] = Vector(x[s * tile.x_stride]);
    if (s == 0) {
      column[v] =
          load(reads == Reads::copy ? copy + v * lanes : weights + first_row<vectors>(tile, v));
      if (reads == Reads::matrix_into_copy) store(copy + v * lanes, column[v]);
    }
    sums[s][v] = xsimd::fma(column[v], factors[s], sums[s][v]);
  }
}

/// Asks for the cache lines of `vectors` vectors that start `distance` bytes on. They may lie past
/// the weights, so their address is not formed as a pointer into them.
template <int vectors, int cache_level>
[[gnu::always_inline]] inline void prefetch(const void* weights, std::size_t distance) {
  const std::uintptr_t start = reinterpret_cast<std::uintptr_t>(weights) + distance;
  BREAKEVEN_UNROLL
  for (std::size_t byte = 0; byte < vectors * sizeof(Vector); byte += line_bytes) {
    __builtin_prefetch(reinterpret_cast<const void*>(start + byte), 0, 4 - cache_level);
  }
}

template <int sets, int streams, int vectors>
[[gnu::always_inline]] inline void clear(Vector (&sums)[sets][streams][vectors]) {
  BREAKEVEN_UNROLL
  for (int i = 0; i < sets * streams * vectors; ++i) {
    sums[i / vectors / streams][i / vectors % streams][i % vectors] = Vector(0.0F);
  }
}

/// Calls `add_next` `count` times, with each set of sums in turn.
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

/// A tile's output in registers. A small tile keeps several sets, to have enough chains in flight.
template <int sets, int streams, int vectors>
class Sums {
 public:
  [[gnu::always_inline]] explicit Sums(const Tile& tile) {
    clear(sums_);
    if (starts_from_out) with_out(tile, [](Vector& sum, const float* out) { sum = load(out); });
  }

  template <typename Add>
  [[gnu::always_inline]] void add(int count, const Add& add_next) {
    if constexpr (sets == 1 && streams > 1) {
      // A core that runs two threads is short of issue slots, so the loop's own instructions count.
#pragma GCC unroll 4
      for (; count > 0; --count) add_next(sums_[0]);
    } else {
      in_turn(sums_, count, add_next);
    }
  }

  // Vectors may overlap, so all are read before any is written.
  [[gnu::always_inline]] void finish(const Tile& tile) {
    BREAKEVEN_UNROLL
    for (int i = 0; i < streams * vectors; ++i) {
      BREAKEVEN_UNROLL
      for (int set = 1; set < sets; ++set) at(0, i) += at(set, i);
    }
    if (!starts_from_out) with_out(tile, [](Vector& sum, const float* out) { sum += load(out); });
    with_out(tile, [](Vector& sum, float* out) { store(out, sum); });
  }

 private:
  // A batch saves the additions at the end. A single stream adds `out` last, so that its products
  // need not wait for whatever wrote it.
  static constexpr bool starts_from_out = streams > 1;

  [[gnu::always_inline]] Vector& at(int set, int i) { return sums_[set][i / vectors][i % vectors]; }

  // Calls `visit` with each sum and its place in the output.
  template <typename Visit>
  [[gnu::always_inline]] void with_out(const Tile& tile, const Visit& visit) {
    float* out = tile.out;
    BREAKEVEN_UNROLL
    for (int s = 0; s < streams; ++s) {
      if (s > 0) out += tile.out_stride;
      // Otherwise the compiler works out every address ahead, and keeps them on the stack.
      if (streams > 1) asm volatile("" : "+r"(out));
      BREAKEVEN_UNROLL
      for (int v = 0; v < vectors; ++v) visit(sums_[0][s][v], out + first_row<vectors>(tile, v));
    }
  }

  Vector sums_[sets][streams][vectors];
};

template <int vectors, int streams, Reads reads = Reads::matrix>
[[gnu::always_inline]] inline void add_tile(const Tile tile) {
  constexpr int sets = (chains_in_flight + vectors * streams - 1) / (vectors * streams);
  Sums<sets, streams, vectors> sums(tile);
  const float* weights = tile.weights;
  const float* x = tile.x;
  float* copy = tile.copy;
  sums.add(
      tile.cols, [&](auto& set) __attribute__((always_inline)) {
        add_column<vectors, streams, reads>(set, tile, weights, copy, x++);
        if (reads != Reads::copy && streams > 1 && tile.prefetches) {
          prefetch<vectors, 2>(weights, vectors * sizeof(Vector));
        }
        weights += tile.col_stride;
        if (reads != Reads::matrix) copy += vectors * lanes;
      });
  sums.finish(tile);
}

}  // namespace
}  // namespace breakeven
