#include "kernels/cpu/tiles.h"

#if defined(__x86_64__)
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

#include <algorithm>

#include "cases/formats/int8.h"
#include "kernels/cpu/slabs.h"

namespace breakeven {
namespace {

const TileKernels* permitted_amx() {
#if defined(__x86_64__)
  constexpr unsigned tiles_and_int8 = 3U << 24;
  constexpr int request_permission = 0x1023;  // ARCH_REQ_XCOMP_PERM, since Linux 5.16
  constexpr int tile_data = 18;
  unsigned unused = 0;
  unsigned features = 0;
  __get_cpuid_count(7, 0, &unused, &unused, &unused, &features);
  // Linux refuses where a thread's signal stack is too small for the tiles.
  if (has_set(InstructionSet::avx512_vnni) && (features & tiles_and_int8) == tiles_and_int8 &&
      syscall(SYS_arch_prctl, request_permission, tile_data) == 0) {
    return &compiled_table<TileKernels, InstructionSet::avx512_vnni>();
  }
#endif
  return nullptr;
}

}  // namespace

const TileKernels*& tile_kernels() {
  static const TileKernels* kernels = permitted_amx();
  return kernels;
}

// Four streams take VNNI as long as a tile of 16. Few columns fill only a part of a tile, and
// setting the tiles up takes 0.15 µs.
bool takes_tiles(const Shape& shape, std::int64_t streams) {
  return shape.format().is_quantised && !shape.is_sparse() && streams > 4 && shape.cols() >= 32 &&
         streams * shape.cols() >= 320 && shape.nonzeros() >= (1 << 15) / streams &&
         tile_kernels() != nullptr;
}

// A row of a tile is two blocks, one above the other. A panel of 32 rows has its tiles in pairs,
// from left to right.
Bytes packed_tiles(const void* blocks, int rows, int cols) {
  constexpr int block_bytes = int8::format.block_rows * int8::format.block_cols;
  constexpr int tile_bytes = tile_side * tile_cols;
  const std::ptrdiff_t panel_bytes = std::ptrdiff_t{largest_part(cols, tile_cols)} * 2 * tile_bytes;
  Bytes tiles(largest_part(rows, tile_pair) * panel_bytes);
  const auto* block = static_cast<const std::byte*>(blocks);
  for (std::ptrdiff_t group = 0; group * 8 < rows; ++group) {
    std::byte* first =
        &tiles[group / 4 * panel_bytes + group / 2 % 2 * tile_bytes + group % 2 * block_bytes];
    for (std::ptrdiff_t col = 0; col < cols; col += 4, block += block_bytes) {
      std::byte* to = first + col / tile_cols * 2 * tile_bytes + col % tile_cols * tile_side;
      std::copy_n(block, block_bytes, to);
      for (int i = 0; col + 4 > cols && i < block_bytes; ++i) {
        if (col + i % 4 >= cols) to[i] = {};  // The caller's padding may hold anything.
      }
    }
  }
  return tiles;
}

// With an odd number of cache lines from stream to stream, they use all sets of a cache.
std::ptrdiff_t tile_inputs_stride(int cols) {
  return std::ptrdiff_t{largest_part(cols, tile_cols) | 1} * tile_cols;
}

// Weights that stay in the L2 cache are read again for each pair of tiles, whose inputs then stay
// in the L1 cache. Others are read once for as many streams as the L2 cache holds with ease.
void add_tile_product(float* out, const Bytes& tiles, int rows, int cols, const float* x,
                      const Streams& streams, std::byte* rounded) {
  const int pairs =
      tiles.size() <= near_cache_bytes ? 1 : largest_part(near_cache_bytes / 2 / tile_pair, cols);
  const int pass_streams = std::min(streams.count, pairs * tile_pair);
  const std::ptrdiff_t stride = tile_inputs_stride(cols);
  TileProduct product{out,     tiles.data(), rows,   cols,        streams,
                      nullptr, rounded,      stride, pass_streams};
  if (rounded == nullptr) {
    thread_local Bytes inputs;
    inputs.resize(std::max<std::size_t>(inputs.size(), (pass_streams + tile_side) * stride));
    product.x = x;
    product.inputs = inputs.data();
  }
  tile_kernels()->multiply(product);
}

}  // namespace breakeven
