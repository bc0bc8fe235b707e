// AMX's few instructions in plain C, after Intel's pseudocode, under the real kernel.
#include "tests/matvec/tile_model.h"

#include <cstdlib>

#if defined(__x86_64__)
#define BREAKEVEN_SET sse2
#else
#define BREAKEVEN_SET neon
#endif
#define BREAKEVEN_VECTOR_BITS 128
#define BREAKEVEN_DOT_PRODUCTS 0
#include "kernels/formats/int8/tile_batch.h"

namespace breakeven::test {
namespace {

// As on the processor, each thread has its own tiles, and faults unless it has configured them.
struct TileModel {
  static inline thread_local const TileShapes* shapes = nullptr;
  static inline thread_local std::uint8_t tiles[8][16][64];

  static int rows_of(int tile) {
    if (shapes == nullptr || shapes->palette != 1) std::abort();
    return shapes->rows[tile];
  }

  static void configure(const TileShapes& to) {
    static_assert(sizeof to == 64);
    shapes = &to;
    std::memset(tiles, 0, sizeof tiles);
    ++modelled_products;
  }

  static void release() { shapes = nullptr; }

  template <int tile>
  static void load(const void* from, std::ptrdiff_t stride) {
    for (int row = 0; row < rows_of(tile); ++row) {
      std::memcpy(tiles[tile][row], static_cast<const char*>(from) + row * stride,
                  shapes->row_bytes[tile]);
    }
  }

  template <int tile>
  static void store(void* to, std::ptrdiff_t stride) {
    for (int row = 0; row < rows_of(tile); ++row) {
      std::memcpy(static_cast<char*>(to) + row * stride, tiles[tile][row], shapes->row_bytes[tile]);
    }
  }

  template <int tile>
  static void zero() {
    std::memset(tiles[tile], 0, rows_of(tile) * sizeof tiles[tile][0]);
  }

  // AArch64's inputs are signed.
  using Input = std::conditional_t<int8::input_offset != 0, std::uint8_t, std::int8_t>;

  template <int sums, int inputs, int weights>
  static void multiply() {
    for (int m = 0; m < rows_of(sums); ++m) {
      for (int n = 0; n < shapes->row_bytes[sums]; n += 4) {
        auto sum = read<std::uint32_t>(&tiles[sums][m][n]);
        for (int k = 0; k < shapes->row_bytes[inputs]; ++k) {
          sum += static_cast<Input>(tiles[inputs][m][k]) *
                 static_cast<std::int8_t>(tiles[weights][k / 4][n + k % 4]);
        }
        write(&tiles[sums][m][n], sum);
      }
    }
  }
};

}  // namespace

const TileKernels modelled_tiles{quantise_streams, tile_batch<TileModel>};

}  // namespace breakeven::test
