#include "kernels/opencl/matvec/launch_shape.h"

#include <bit>
#include <cmath>

#include "kernels/opencl/runtime/api.h"

namespace breakeven::opencl {
namespace {

// Columns, or blocks, that one row has on average.
std::int64_t steps_per_row(const Shape& shape) {
  return shape.is_sparse() ? shape.blocks() / shape.groups() : shape.blocks_across();
}

// Work-items of a group that split the columns between them.
int depth_of(const LaunchShape& launch) {
  return launch.is_tiled() ? 1 : launch.group_size / (launch.tile_rows / 4);
}

// A rough cost in dependent steps. It only orders the candidates, so that a tuning pass that runs
// out of time has seen the likely ones.
double guessed_cost(const LaunchShape& launch, const Shape& shape, const DeviceInfo& device) {
  const double steps =
      std::ceil(static_cast<double>(steps_per_row(shape)) / launch.slices / depth_of(launch));
  const double step_cost = launch.is_tiled()
                               ? 0.25 + launch.tile_rows * launch.tile_streams / 8192.0
                               : 1 + launch.tile_streams / 4.0 + 8.0 / launch.tile_rows;
  const double items = static_cast<double>(launch.groups(shape)) * launch.group_size;
  const double waves = std::max(1.0, items / (1024.0 * device.compute_units));
  const double second_launch = launch.slices > 1 ? 30 + launch.slices / 2.0 : 0;
  return waves * (steps * step_cost + 4 + std::log2(depth_of(launch))) + second_launch;
}

// The rows that a work-group of matvec.cl may have.
std::vector<int> tile_heights(const Shape& shape) {
  const WeightFormat& format = shape.format();
  if (shape.is_sparse() && !format.is_quantised) return {format.block_rows};
  // The blocks of eight rows follow one another, so even the narrowest tile reads whole lines.
  std::vector<int> heights = format.is_quantised ? std::vector{format.block_rows, 16, 32, 128}
                                                 : std::vector{4, 16, 32, 128, 256};
  while (heights.size() > 1 && heights.back() >= 2 * shape.rows()) heights.pop_back();
  return heights;
}

std::vector<LaunchShape> unsliced_candidates(const Shape& shape, const DeviceInfo& device) {
  const int largest =
      static_cast<int>(std::bit_floor(std::min<std::uint64_t>(device.max_work_group_size, 256)));
  // A CPU's driver compiles anew for every kernel and group size, so it gets one of each.
  const bool is_cpu = device.type == "cpu";
  std::vector<int> group_sizes = {std::min(largest, 64)};
  if (!is_cpu && largest > 64) group_sizes.push_back(largest);
  std::vector<int> stream_counts = {shape.batch() == 1 ? 1 : 4};
  if (!is_cpu && shape.batch() > 4) stream_counts.push_back(8);
  if (!is_cpu && shape.batch() > 1 && shape.batch() <= 16) stream_counts.push_back(1);

  std::vector<LaunchShape> found;
  for (const int streams : stream_counts) {
    for (const int group_size : group_sizes) {
      for (const int tile_rows : tile_heights(shape)) {
        if (tile_rows <= 4 * group_size) found.push_back({group_size, tile_rows, streams});
      }
    }
  }
  if (!is_cpu && !shape.is_sparse() && largest == 256 && shape.batch() >= 16) {
    found.push_back({256, 64, 64});
    if (shape.rows() > 64) found.push_back({256, 128, 64});
    if (shape.rows() > 64 && shape.batch() > 64) found.push_back({256, 128, 128});
  }
  return found;
}

}  // namespace

std::size_t LaunchShape::groups(const Shape& shape) const {
  return divide_up(shape.rows(), tile_rows) * divide_up(shape.batch(), tile_streams) * slices;
}

std::size_t LaunchShape::local_bytes(const Shape& shape) const {
  const std::size_t words =
      is_tiled() ? 16 * (tile_rows + tile_streams + 4) : 4 * group_size * tile_streams;
  return (words + (fetch == Fetch::into_local_memory ? round_up(shape.blocks_across(), 4) : 0)) *
         sizeof(float);
}

std::vector<LaunchShape> launch_candidates(const Shape& shape, const DeviceInfo& device) {
  const std::int64_t output_bytes = shape.output_floats() * std::int64_t{sizeof(float)};
  const std::int64_t most_slice_bytes =
      std::min<std::int64_t>(device.max_allocation_bytes, 64 << 20);
  std::vector<LaunchShape> found;
  for (LaunchShape launch : unsliced_candidates(shape, device)) {
    if (static_cast<std::int64_t>(launch.local_bytes(shape)) > usable_local_bytes(device)) continue;
    found.push_back(launch);
    // Slices cost a second launch, so each must leave a work-item some steps.
    const auto groups = static_cast<std::int64_t>(launch.groups(shape));
    const std::int64_t most =
        std::min({steps_per_row(shape) / depth_of(launch) / (launch.is_tiled() ? 32 : 8),
                  most_slice_bytes / output_bytes, std::int64_t{256}});
    for (const int groups_per_unit : {2, 8, 32}) {
      const std::int64_t slices = std::min(most, groups_per_unit * device.compute_units / groups);
      if (slices <= launch.slices) continue;
      launch.slices = static_cast<int>(slices);
      found.push_back(launch);
    }
  }
  // An iteration takes four steps, which leaves room for uneven rows and for the other loops.
  std::erase_if(found, [&](const LaunchShape& launch) {
    return steps_per_row(shape) / launch.slices / depth_of(launch) > most_loop_iterations(device);
  });
  std::ranges::stable_sort(
      found, {}, [&](const LaunchShape& launch) { return guessed_cost(launch, shape, device); });
  return found;
}

std::vector<Fetch> fetch_candidates(LaunchShape launch, const Shape& shape, bool weights_are_far,
                                    const DeviceInfo& device) {
  // Without the copy there is one launch less, which can pay only while the bus carries little
  // more.
  const double words_read =
      static_cast<double>(launch.groups(shape)) * launch.tile_streams * shape.blocks_across();
  const double weight_words = static_cast<double>(shape.nonzeros()) * shape.format().bytes / 4;
  const double affordable = 250e3 + (weights_are_far ? weight_words : 0);
  std::vector<Fetch> found;
  launch.fetch = Fetch::into_local_memory;
  if (shape.batch() == 1 && words_read < affordable &&
      static_cast<std::int64_t>(launch.local_bytes(shape)) <= usable_local_bytes(device)) {
    found.push_back(Fetch::into_local_memory);
  }
  if (words_read / launch.slices < affordable) found.push_back(Fetch::directly);
  found.push_back(Fetch::onto_device);
  return found;
}

}  // namespace breakeven::opencl
