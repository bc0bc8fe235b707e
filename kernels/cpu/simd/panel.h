// A few vectors of rows for many streams, cut into tiles.
#pragma once

#include "kernels/cpu/simd/tile.h"

namespace breakeven {
namespace {

constexpr int panel_vectors = 4;
constexpr int panel_cols = 128;
/// The room for a panel's copy.
constexpr int panel_floats = panel_vectors * lanes * panel_cols;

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

}  // namespace
}  // namespace breakeven
