// Dense int8 batches on AMX, which multiplies tiles of 16 streams by 64 columns by 16 rows.
#pragma once

#include <cstdint>

#include "breakeven/shape.h"
#include "kernels/aligned.h"
#include "kernels/cpu/kernels.h"

namespace breakeven {

inline constexpr int tile_side = 16;
inline constexpr int tile_cols = 64;
/// The kernel holds the sums of this many streams and rows: two tiles each way.
inline constexpr int tile_pair = 2 * tile_side;

struct TileProduct {
  float* out;
  const std::byte* tiles;  ///< from `packed_tiles`
  int rows;
  int cols;
  Streams streams;
  const float* x;  ///< null where `inputs` holds all streams already
  std::byte* inputs;
  std::ptrdiff_t inputs_stride;
  int pass_streams;  ///< how many are rounded at a time, and share one reading of the weights
};

/// They give the bits of the other int8 kernels, for any weights.
struct TileKernels {
  void (*quantise)(std::byte* inputs, std::ptrdiff_t inputs_stride, const float* x, int cols,
                   const Streams& streams);
  void (*multiply)(const TileProduct& product);
};

/// Null without AMX. The first call asks Linux to let the process use it. Tests put a model here.
const TileKernels*& tile_kernels();

/// Whether this machine has tiles, and they are the faster way for so many streams of the shape.
bool takes_tiles(const Shape& shape, std::int64_t streams);

/// A copy of dense 8x4 blocks in the order in which the kernel reads them, padded with zeros.
Bytes packed_tiles(const void* blocks, int rows, int cols);

/// From one stream's rounded inputs to the next. The kernel reads up to `tile_side` streams past
/// the last, and drops their sums.
std::ptrdiff_t tile_inputs_stride(int cols);

/// It rounds `x` as it goes, unless it is given `rounded` inputs.
void add_tile_product(float* out, const Bytes& tiles, int rows, int cols, const float* x,
                      const Streams& streams, std::byte* rounded = nullptr);

}  // namespace breakeven
