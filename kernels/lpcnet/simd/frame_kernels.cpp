// Built once for each instruction set.
#include "kernels/lpcnet/frame_kernels.h"

#include <utility>

#include "kernels/lpcnet/simd/activations.h"
#include "kernels/lpcnet/simd/tile_products.h"

namespace breakeven {
namespace {

template <int... narrower>
constexpr FrameKernels frame_kernels(std::integer_sequence<int, narrower...> /*widths*/) {
  return {.tanh = apply_tanh,
          .update_a = update_a,
          .update_b = update_b,
          .start_recurrent_a = start_recurrent_a,
          .weigh_levels = weigh_levels,
          .widest_tile = widest_tile,
          .products = {{tile_dense<narrower + 1>, tile_recurrent_a<narrower + 1>}...}};
}

}  // namespace

template <>
const FrameKernels& compiled_table<FrameKernels, this_set>() {
  static constexpr FrameKernels kernels =
      frame_kernels(std::make_integer_sequence<int, widest_tile>());
  return kernels;
}

}  // namespace breakeven
