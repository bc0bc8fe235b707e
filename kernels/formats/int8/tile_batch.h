// The dense product for many streams on tile instructions. `Unit` has those, so that tests can put
// a model in AMX's place. Tiles 0 to 3 hold sums, 4 and 5 inputs, and 6 and 7 weights.
#pragma once

#include "kernels/cpu/tiles.h"
#include "kernels/formats/int8/pass.h"

namespace breakeven {
namespace {

constexpr std::ptrdiff_t tile_bytes = tile_side * tile_cols;

/// As `ldtilecfg` reads it. Every tile has the full size.
struct alignas(line_bytes) TileShapes {
  std::uint8_t palette = 1;
  std::uint8_t reserved[15] = {};
  std::uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
  std::uint8_t rows[16] = {16, 16, 16, 16, 16, 16, 16, 16};
};

/// Up to 32 streams by 32 rows of the output.
struct SumBlock {
  float* out;
  int streams;
  int rows;
  const std::uint32_t* sums;
};

// Brings the sums of the next `count` streams into the output.
[[gnu::always_inline]] inline void finish_block(SumBlock& block, int count,
                                                std::ptrdiff_t out_stride) {
  count = std::min(count, block.streams);
  for (block.streams -= count; count > 0; --count) {
    BREAKEVEN_UNROLL
    for (int row = 0; row < tile_pair; row += lanes) {
      float* out = block.out + row;
      const auto sums = read<Words>(block.sums + row);
      if (const int left = block.rows - row; left >= lanes) [[likely]] {
        write(out, accumulated(read<Reals>(out), sums));
      } else if (left > 0) {
        store_first(out, accumulated(load_first(out, left), sums), left);
      }
    }
    block.out += out_stride;
    block.sums += tile_pair;
  }
}

// Adds 64 columns. Tiles are not renamed, so each is loaded as late as it can be.
template <typename Unit>
[[gnu::always_inline]] inline void tile_step(const SumBlock& block, const std::byte* inputs,
                                             std::ptrdiff_t stride, const std::byte* weights) {
  Unit::template load<4>(inputs, stride);
  Unit::template load<6>(weights, tile_cols);
  Unit::template multiply<0, 4, 6>();
  if (block.rows > tile_side) {
    Unit::template load<7>(weights + tile_bytes, tile_cols);
    Unit::template multiply<1, 4, 7>();
  }
  if (block.streams <= tile_side) return;
  Unit::template load<5>(inputs + tile_side * stride, stride);
  Unit::template multiply<2, 5, 6>();
  if (block.rows > tile_side) Unit::template multiply<3, 5, 7>();
}

template <typename Unit, int tile = 0>
[[gnu::always_inline]] inline void take_sums(std::uint32_t* sums, const SumBlock& block) {
  constexpr int stream = tile / 2 * tile_side;
  constexpr int row = tile % 2 * tile_side;
  if (stream < block.streams && row < block.rows) {
    Unit::template store<tile>(sums + stream * tile_pair + row, tile_pair * sizeof *sums);
    Unit::template zero<tile>();
  }
  if constexpr (tile < 3) take_sums<Unit, tile + 1>(sums, block);
}

inline void quantise_streams(std::byte* inputs, std::ptrdiff_t inputs_stride, const float* x,
                             int cols, const Streams& streams) {
  quantise({.inputs = reinterpret_cast<std::uint8_t*>(inputs),
            .cols = cols,
            .streams = streams.count,
            .inputs_stride = inputs_stride},
           x, streams.x_stride);
}

// The vector units finish one block while the tile unit multiplies the next.
template <typename Unit>
void tile_batch(const TileProduct& shared) {
  const TileProduct product = shared;  // which no store to `out` can change
  const auto [streams, x_stride, out_stride] = product.streams;
  const int steps = parts_of(product.cols, tile_cols);
  const int finished_in_step = parts_of(tile_pair, steps);
  alignas(line_bytes) std::uint32_t sums[tile_pair * tile_pair];
  SumBlock earlier{};
  static constexpr TileShapes shapes;
  Unit::configure(shapes);  // It also clears the tiles.
  for (std::ptrdiff_t first = 0; first < streams; first += product.pass_streams) {
    const int count = std::min<int>(product.pass_streams, streams - first);
    const std::byte* inputs = product.inputs;
    if (product.x != nullptr) {
      quantise_streams(product.inputs, product.inputs_stride, product.x + first * x_stride,
                       product.cols, {count, x_stride});
    } else {
      inputs += first * product.inputs_stride;
    }
    for (std::ptrdiff_t row = 0; row < product.rows; row += tile_pair) {
      const std::byte* panel = product.tiles + row * steps * tile_cols;
      for (int s = 0; s < count; s += tile_pair) {
        const SumBlock block{product.out + (first + s) * out_stride + row,
                             std::min(tile_pair, count - s),
                             std::min<int>(tile_pair, product.rows - row), sums};
        for (std::ptrdiff_t step = 0; step < steps; ++step) {
          tile_step<Unit>(block, inputs + s * product.inputs_stride + step * tile_cols,
                          product.inputs_stride, panel + step * 2 * tile_bytes);
          finish_block(earlier, finished_in_step, out_stride);
        }
        take_sums<Unit>(sums, block);
        earlier = block;
      }
    }
  }
  finish_block(earlier, tile_pair, out_stride);
  Unit::release();  // Otherwise each switch of threads would save 8 KiB.
}

}  // namespace
}  // namespace breakeven
