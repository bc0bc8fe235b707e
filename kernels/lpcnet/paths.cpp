#include "kernels/lpcnet/paths.h"

#include "breakeven/workload.h"
#include "kernels/lpcnet/host_frame.h"

namespace breakeven {

void add_frame_paths(Catalog& entries) {
  const auto add = [&](const std::string& path, const FrameFactory& make) {
    entries.push_back({Operation::lpcnet_frame, path, make});
    entries.back().refuses = host_frame_skip_reason;
  };
  const auto add_call_by_call = [&](const std::string& path, InstructionSet set) {
    add(path, [=](const Network& network, int streams, const DevicePtr& device) {
      return make_call_by_call_frame(network, streams, path, device, set);
    });
  };
  add_call_by_call("cpu_lpcnet", lpcnet_set());
  for (const bool threaded : {false, true}) {
    add(threaded ? "cpu_threads" : "cpu_simd", [=](const Network& network, int streams, auto&) {
      return make_tiled_frame(network, streams, best_set(), threaded ? pool_threads() : 1);
    });
  }
  for (const CatalogEntry& product : Catalog(entries)) {
    if (product.operation != Operation::dense || !product.traits().memory_mode) continue;
    add_call_by_call(product.path, best_set());
    entries.back().needs = product.needs;
  }
}

SkipReason host_frame_skip_reason(const Case& id, const DeviceInfo* device) {
  if (!is_offload(id.path) || device == nullptr)
    return frame_trial_skip_reason(id.streams, sizeof(StreamState));

  // Each layer has an input and an output on the device, and at most as much again on the host.
  std::int64_t weight_bytes = 0;
  std::int64_t stream_bytes = 0;
  std::int64_t longest_bytes = 0;
  for (const Step& layer : lpcnet_workload().steps) {
    const std::int64_t bytes = sizeof(float) * (layer.shape.rows() + layer.shape.cols());
    weight_bytes += static_cast<std::int64_t>(sizeof(float)) * layer.shape.weight_floats();
    stream_bytes += bytes;
    longest_bytes = std::max(longest_bytes, bytes);
  }
  const std::int64_t most = std::min((device->global_memory_bytes - weight_bytes) / stream_bytes,
                                     device->max_allocation_bytes / longest_bytes);
  if (id.streams > most) {
    return fmt::format("{} streams do not fit the device's memory: at most {} do", id.streams,
                       std::max<std::int64_t>(most, 0));
  }
  const int copies_on_host = device->unified_memory ? 3 : 2;
  return frame_trial_skip_reason(id.streams, sizeof(StreamState) + copies_on_host * stream_bytes);
}

}  // namespace breakeven
