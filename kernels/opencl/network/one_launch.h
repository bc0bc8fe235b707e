// cl_fused for a network: one launch, in which a work-group takes its streams through all layers.
#pragma once

#include <optional>

#include "kernels/catalog.h"
#include "kernels/network/stack.h"
#include "kernels/opencl/runtime/runtime.h"

namespace breakeven::opencl {

struct FusedGroup {
  int streams;  ///< 1, 4 or 8
  int size;
  /// The loads that a work-item has in flight. Fewer let more groups share a compute unit.
  int ahead = 8;
  int most_registers = 0;  ///< for NVIDIA's compiler; 0 leaves it to that
};

/// Without `group`, the one that is fastest in a short trial.
std::unique_ptr<NetworkExecutor> make_fused_network(const Stack& stack, int streams,
                                                    Runtime& runtime,
                                                    const std::optional<FusedGroup>& group = {},
                                                    int cores = 0);

CatalogEntry fused_network_entry();

}  // namespace breakeven::opencl
