// cl_fused: weights and states stay on the device, and one launch runs all 160 samples.
#pragma once

#include "kernels/catalog.h"
#include "kernels/lpcnet/frame.h"
#include "kernels/opencl/runtime/runtime.h"

namespace breakeven::opencl {

/// How the streams are spread over the device.
struct FusedShape {
  int group_streams;
  int item_streams;
  /// A cap on NVIDIA's registers for each work-item, or 0. Its compiler otherwise takes so many
  /// that too few work-groups share a compute unit.
  int most_registers = 0;
  /// Parts of the streams, each with a queue and a launch of its own.
  int parts = 1;
  /// A work-item does the work of this many, where the device cannot have the whole group.
  int passes = 1;

  [[nodiscard]] int group_size() const {
    return lpcnet::units_a / 4 * group_streams / item_streams / passes;
  }
  /// At least the size of the kernel's Group.
  [[nodiscard]] int local_bytes() const { return 1200 + 2990 * group_streams; }
};

/// The shapes that this device's limits allow, the smallest first.
std::vector<FusedShape> fused_shapes(const DeviceInfo& device);

/// The same shape with enough passes for the limit that the driver gives its kernel, if any will
/// do.
std::optional<FusedShape> launchable(Runtime& runtime, FusedShape shape);

/// A `shape` must be `launchable`. Without one, it takes the fastest for this number of streams.
std::unique_ptr<FrameExecutor> make_fused_executor(const Network& network, int streams,
                                                   Runtime& runtime,
                                                   const std::optional<FusedShape>& shape = {});

CatalogEntry fused_entry();

}  // namespace breakeven::opencl
