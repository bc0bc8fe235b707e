// cl_fused: weights and states stay on the device, and one launch runs all 160 samples.
#pragma once

#include <optional>

#include "kernels/catalog.h"
#include "kernels/lpcnet/frame.h"
#include "kernels/opencl/runtime/runtime.h"

namespace breakeven::opencl {

/// How frame_samples.cl spreads streams over work-items.
struct FusedShape {
  int group_streams;
  int item_streams;
  std::string options;

  [[nodiscard]] int group_size() const {
    return lpcnet::units_a / 4 * group_streams / item_streams;
  }
  /// At least the size of the kernel's Group.
  [[nodiscard]] int local_bytes() const { return 3000 * group_streams; }
};

/// The shapes that this device's limits allow, the smallest first.
std::vector<FusedShape> fused_shapes(const DeviceInfo& device);

/// Without a `shape`, it takes the fastest for this number of streams.
std::unique_ptr<FrameExecutor> make_fused_executor(const Network& network, int streams,
                                                   Runtime& runtime,
                                                   const std::optional<FusedShape>& shape = {});

Obstacle fused_needs(const DeviceInfo* device);
Obstacle fused_obstacle(const Case& id, const DeviceInfo* device);

}  // namespace breakeven::opencl
