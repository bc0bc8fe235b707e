// cl_chain: one upload, a launch for each call of a network, and one download.
#pragma once

#include <optional>

#include "kernels/catalog.h"
#include "kernels/network/stack.h"
#include "kernels/opencl/network/layer_tiling.h"
#include "kernels/opencl/runtime/runtime.h"

namespace breakeven::opencl {

/// What is otherwise tuned or chosen.
struct ChainChoices {
  std::function<LayerTiling(const Shape&)> tiling;
  std::optional<int> lanes;
};

std::unique_ptr<NetworkExecutor> make_chain(const Stack& stack, int streams, Runtime& runtime,
                                            const ChainChoices& choices = {});

CatalogEntry chain_entry();

}  // namespace breakeven::opencl
