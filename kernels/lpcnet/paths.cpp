#include "kernels/lpcnet/paths.h"

#include "kernels/cpu/thread_pool.h"

namespace breakeven {
namespace {

CatalogEntry call_by_call_entry(const std::string& path, InstructionSet set) {
  return {.operation = Operation::lpcnet_frame,
          .path = path,
          .make = FrameFactory([=](const Network& network, int streams, const DevicePtr& device) {
            return make_call_by_call_frame(network, streams, path, device, set);
          }),
          .refuses = call_by_call_skip_reason};
}

CatalogEntry tiled_entry(const std::string& path, int (*threads)()) {
  return {.operation = Operation::lpcnet_frame,
          .path = path,
          .make = FrameFactory([=](const Network& network, int streams, const DevicePtr&) {
            return make_tiled_frame(network, streams, best_set(), threads());
          }),
          .refuses = tiled_skip_reason};
}

}  // namespace

void add_frame_paths(Catalog& entries) {
  entries.push_back(call_by_call_entry("cpu_lpcnet", lpcnet_set()));
  entries.push_back(tiled_entry("cpu_simd", [] { return 1; }));
  entries.push_back(tiled_entry("cpu_threads", pool_threads));
  const Catalog products = entries;
  for (const CatalogEntry& product : products) {
    if (product.operation != Operation::dense || !product.traits().memory_mode) continue;
    entries.push_back(call_by_call_entry(product.path, best_set()));
    entries.back().needs = product.needs;
  }
}

}  // namespace breakeven
