// Built for AVX-512 VNNI, which every processor with AMX has.
#include "kernels/formats/int8/tile_batch.h"

namespace breakeven {
namespace {

// g++'s own intrinsics take no template arguments, and do not tell it which memory they read.
struct Amx {
  static void configure(const TileShapes& shapes) { asm volatile("ldtilecfg %0" : : "m"(shapes)); }
  static void release() { asm volatile("tilerelease"); }

  template <int tile>
  static void load(const void* from, std::ptrdiff_t stride) {
    asm volatile("tileloadd (%0,%1), %%tmm%c2" : : "r"(from), "r"(stride), "i"(tile) : "memory");
  }

  template <int tile>
  static void store(void* to, std::ptrdiff_t stride) {
    asm volatile("tilestored %%tmm%c2, (%0,%1)" : : "r"(to), "r"(stride), "i"(tile) : "memory");
  }

  template <int tile>
  static void zero() {
    asm volatile("tilezero %%tmm%c0" : : "i"(tile));
  }

  template <int sums, int inputs, int weights>
  static void multiply() {
    asm volatile("tdpbusd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(sums), "i"(inputs), "i"(weights));
  }
};

}  // namespace

template <>
const TileKernels& compiled_table<TileKernels, this_set>() {
  static constexpr TileKernels table{quantise_streams, tile_batch<Amx>};
  return table;
}

}  // namespace breakeven
