// cl_chain: one upload, a launch for each call of a network, and one download. cl_cooperative is
// the same, but neighbouring calls with a small batch share a launch.
#pragma once

#include <optional>

#include "kernels/catalog.h"
#include "kernels/network/stack.h"
#include "kernels/opencl/network/cooperative.h"
#include "kernels/opencl/network/layer_tiling.h"
#include "kernels/opencl/runtime/runtime.h"

namespace breakeven::opencl {

/// What is otherwise tuned or chosen.
struct ChainChoices {
  std::function<LayerTiling(const Shape&)> tiling;
  std::optional<int> lanes;
  int cores = 0;
  /// With it, the chain is cl_cooperative.
  std::optional<Cooperation> cooperation;
};

std::unique_ptr<NetworkExecutor> make_chain(const Stack& stack, int streams, Runtime& runtime,
                                            ChainChoices choices = {});

CatalogEntry chain_entry(bool cooperates);

}  // namespace breakeven::opencl
