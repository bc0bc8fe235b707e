#include "kernels/network/paths.h"

#include <fmt/format.h>

#include <cmath>

#include "cases/operation.h"
#include "kernels/cpu/thread_pool.h"
#include "kernels/network/host.h"
#include "support/host.h"

namespace breakeven {
namespace {

SkipReason too_large_for(const char* place, double needed_bytes, std::int64_t limit_bytes) {
  constexpr double gib_bytes = 1 << 30;
  if (needed_bytes <= static_cast<double>(limit_bytes)) return "";
  return fmt::format(
      "the network does not fit the {}'s memory: it needs {:.2f} GiB, and the limit is {:.2f} GiB",
      place, needed_bytes / gib_bytes, static_cast<double>(limit_bytes) / gib_bytes);
}

SkipReason network_memory_skip_reason(const Case& id, const DeviceInfo* device) {
  const Workload& workload = *id.network.workload;
  for (const Step& layer : workload.steps) {
    if (std::int64_t{layer.shape.batch()} * id.streams <= Shape::max_dimension) continue;
    return fmt::format("the batch of {} is over the limit of {} with {} streams",
                       layer.shape.text(), Shape::max_dimension, id.streams);
  }
  double stream_bytes = 0;  // at most, in one period
  for (const Step& step : workload.steps) {
    stream_bytes += std::ceil(step.calls) * (step.upload_bytes + step.download_bytes);
  }
  const Footprint footprint = footprint_of(id);
  // The trial and its check each have two arrays for the transfers.
  double host_bytes = footprint.shared + footprint.own + 4 * stream_bytes * id.streams;
  if (is_offload(id.path)) {
    SkipReason reason = too_large_for("device", network_device_bytes(workload, id.streams),
                                      device->global_memory_bytes);
    if (!reason.empty()) return reason;
    if (stream_bytes * id.streams >= 0x1p32)
      return "its transfers in one period are over the limit of 4 GiB";
    if (!device->unified_memory) host_bytes -= workload.weight_bytes();
  }
  static const std::int64_t host_limit_bytes = host_memory_bytes();
  return too_large_for("host", host_bytes, host_limit_bytes);
}

CatalogEntry host_network_entry(const std::string& path, bool threaded) {
  const auto make = [threaded](const Stack& stack, const Case& id, const DevicePtr& /*device*/) {
    const int threads = threaded && id.cores != 1 ? pool_threads(id.cores) : 1;
    return make_threads_network(stack, id.streams, threads);
  };
  return {.operation = Operation::network,
          .path = path,
          .make = make,
          .formats = every_format,
          .refuses = network_memory_skip_reason};
}

}  // namespace

void add_network_paths(Catalog& entries) {
  entries.push_back(host_network_entry("cpu_simd", false));
  entries.push_back(host_network_entry("cpu_threads", true));
  entries.push_back(layer_by_layer_entry(entries, "cpu_split", "cpu_threads"));
  add_call_by_call_networks(entries);
}

void add_call_by_call_networks(Catalog& entries) {
  for (const CatalogEntry& entry : Catalog(entries)) {
    const PathTraits traits = entry.traits();
    if (entry.operation != Operation::dense ||
        find_entry(entries, Operation::network, entry.path) != nullptr) {
      continue;
    }
    if (traits.memory_mode || (traits.peer && !traits.device && !traits.threaded)) {
      entries.push_back(layer_by_layer_entry(entries, entry.path, entry.path));
    }
  }
}

SkipReason layers_skip_reason(const Case& id, const DeviceInfo* device,
                              const decltype(CatalogEntry::refuses)& refuses) {
  SkipReason reason = network_memory_skip_reason(id, device);
  for (const Step& layer : id.network.workload->steps) {
    if (!reason.empty()) break;
    const Shape shape = layer.shape.with_batch(std::int64_t{layer.shape.batch()} * id.streams);
    reason = refuses(matvec_case(id.path, shape), device);
    if (!reason.empty()) reason = fmt::format("layer {}: {}", shape.text(), reason);
  }
  return reason;
}

}  // namespace breakeven
