// The ways to spread one layer of a chain over a device, among which tuning chooses.
#pragma once

#include <string>
#include <vector>

#include "breakeven/device.h"
#include "breakeven/shape.h"

namespace breakeven::opencl {

/// The streams that lie side by side in the input of a layer with this batch.
inline int pack_streams(int batch) { return batch == 1 ? 1 : 4; }

/// In the words of network_layer.cl. Every number is a power of two.
struct LayerTiling {
  int quads = 1;
  int packs = 1;
  int ahead = 4;
  int depth = 1;
  int row_lanes = 1;
  int pack_lanes = 1;
  /// The int8 matrix instruction, for which no other number counts.
  bool tiles = false;

  [[nodiscard]] int group_size() const { return tiles ? 128 : depth * row_lanes * pack_lanes; }
  // The shapes have the batch of all streams.
  [[nodiscard]] std::size_t groups(const Shape& shape) const;
  [[nodiscard]] std::size_t local_bytes(const Shape& shape) const;
  [[nodiscard]] std::string kernel_name(const Shape& shape) const;
};

/// Those that the device's limits allow, the most promising first. The last fits any device.
std::vector<LayerTiling> layer_tilings(const Shape& shape, const DeviceInfo& device);

}  // namespace breakeven::opencl
