#include "kernels/opencl/network/layer_tiling.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "kernels/opencl/runtime/api.h"

namespace breakeven::opencl {
namespace {

// The kernels that network_layer.cl has.
std::vector<LayerTiling> item_tilings(const Shape& shape) {
  if (shape.is_sparse()) {
    return shape.batch() > 4 ? std::vector<LayerTiling>{{}, {2, 2, 2}}
                             : std::vector<LayerTiling>(1);
  }
  if (shape.batch() == 1) return {{}, {1, 1, 8}};
  if (shape.batch() <= 4) return std::vector<LayerTiling>(1);
  return {{}, {1, 2, 4}, {2, 2, 2}, {2, 2, 4}};
}

// A rough time in clock cycles, which only orders the candidates.
double guessed_cycles(const LayerTiling& tiling, const Shape& shape, const DeviceInfo& device) {
  const double pack = pack_streams(shape.batch());
  const double steps = std::ceil(shape.blocks_across() * shape.density() / tiling.depth);
  const double rounds = std::ceil(steps / tiling.ahead);
  const double groups_each =
      std::ceil(static_cast<double>(tiling.groups(shape)) / device.compute_units);
  const double sums = 4.0 * tiling.quads * tiling.packs;
  const double passes = std::ceil(sums / 8);
  // A unit does 128 multiply-adds, or moves 32 floats from its cache or 12 into it, in a cycle.
  const double loads = 4.0 * tiling.quads + pack * tiling.packs;
  const double item_cycles =
      rounds * tiling.ahead * std::max(sums * pack / 128, loads / 32) + sums * pack / 12;
  const double fetch_cycles =
      shape.blocks_across() * shape.density() *
      (4.0 * tiling.quads * tiling.row_lanes + pack * tiling.packs * tiling.pack_lanes) / 12;
  const double registers = 24 + sums * pack + loads * tiling.ahead;
  const double together = std::max(1.0, std::floor(65536 / registers / tiling.group_size()));
  const double waits = 400 * rounds + passes * (tiling.depth > 16 ? 450 : 300);
  return groups_each * std::max(item_cycles * tiling.group_size(), fetch_cycles) +
         std::ceil(groups_each / together) * waits;
}

}  // namespace

std::size_t LayerTiling::groups(const Shape& shape) const {
  if (tiles)
    return divide_up(32 * divide_up(shape.rows(), 32) * divide_up(shape.batch(), 32), group_size());
  const int tile_rows = 4 * quads * row_lanes;
  const int tile_streams = pack_streams(shape.batch()) * packs * pack_lanes;
  return divide_up(shape.rows(), tile_rows) * divide_up(shape.batch(), tile_streams);
}

std::size_t LayerTiling::local_bytes(const Shape& shape) const {
  if (tiles) return sizeof(float);
  const int pass_sums = quads * packs == 1 ? 4 : 8;
  return sizeof(float) * pack_streams(shape.batch()) * (group_size() * pass_sums + depth);
}

std::string LayerTiling::kernel_name(const Shape& shape) const {
  if (tiles) return "tiles";
  return fmt::format("{}_{}_{}_{}", shape.is_sparse() ? "sparse" : "dense", quads, packs, ahead);
}

std::vector<LayerTiling> layer_tilings(const Shape& shape, const DeviceInfo& device) {
  const auto largest =
      static_cast<int>(std::bit_floor(std::min<std::uint64_t>(device.max_work_group_size, 256)));
  // A CPU's driver compiles anew for every kernel and group size, so it gets one of each.
  const bool is_cpu = device.type == "cpu";
  std::vector<LayerTiling> items = item_tilings(shape);
  if (is_cpu) items.resize(1);
  std::vector<LayerTiling> found;
  for (LayerTiling tiling : items) {
    const auto row_items = static_cast<int>(divide_up(divide_up(shape.rows(), 4), tiling.quads));
    const auto pack_items = static_cast<int>(
        divide_up(divide_up(shape.batch(), pack_streams(shape.batch())), tiling.packs));
    for (int size = std::min(largest, is_cpu ? 16 : 64); size <= (is_cpu ? 16 : largest);
         size *= 2) {
      for (tiling.row_lanes = 1; tiling.row_lanes < 2 * row_items; tiling.row_lanes *= 2) {
        for (tiling.pack_lanes = 1; tiling.pack_lanes < 2 * pack_items; tiling.pack_lanes *= 2) {
          // Eight neighbours read one cache line.
          if (size / tiling.row_lanes / tiling.pack_lanes < std::min(size, 8)) break;
          tiling.depth = size / tiling.row_lanes / tiling.pack_lanes;
          if (std::cmp_greater(tiling.local_bytes(shape), usable_local_bytes(device))) continue;
          found.push_back(tiling);
        }
      }
    }
  }
  std::ranges::stable_sort(
      found, {}, [&](const LayerTiling& tiling) { return guessed_cycles(tiling, shape, device); });
  found.emplace_back();
  return found;
}

}  // namespace breakeven::opencl
