// The ways to spread one product over a device, among which tuning chooses.
#pragma once

#include "breakeven/device.h"
#include "breakeven/shape.h"

namespace breakeven::opencl {

/// How a product gets at inputs in far memory.
enum class Fetch {
  directly,
  into_local_memory,  ///< each work-group copies x, or rounds it; only for a batch of 1
  onto_device,        ///< a kernel before it copies them
};

struct LaunchShape {
  int group_size;
  int tile_rows;     ///< rows of one work-group
  int tile_streams;  ///< streams of one work-group
  int slices = 1;    ///< parts of the columns that have work-groups of their own
  Fetch fetch = Fetch::directly;

  /// tiled.cl's kernels, as against matvec.cl's.
  [[nodiscard]] bool is_tiled() const { return tile_streams >= 64; }
  [[nodiscard]] std::size_t groups(const Shape& shape) const;
  [[nodiscard]] std::size_t local_bytes(const Shape& shape) const;
};

/// The launch shapes that are worth timing, the most promising first. They come from the device's
/// own limits.
std::vector<LaunchShape> launch_candidates(const Shape& shape, const DeviceInfo& device);

/// The ways to fetch far inputs that are worth timing with a launch shape.
std::vector<Fetch> fetch_candidates(LaunchShape launch, const Shape& shape, bool weights_are_far,
                                    const DeviceInfo& device);

}  // namespace breakeven::opencl
