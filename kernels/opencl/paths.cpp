#include "kernels/opencl/paths.h"

#include "kernels/matvec_trial.h"
#include "kernels/offload.h"
#include "kernels/opencl/frame/fused.h"
#include "kernels/opencl/matvec/executor.h"
#include "kernels/opencl/matvec/persistent.h"
#include "kernels/opencl/network/chain.h"
#include "kernels/opencl/network/one_launch.h"
#include "kernels/opencl/probes.h"

namespace breakeven {
namespace {

using namespace opencl;

std::function<SkipReason(const DeviceInfo*)> needs_of(const char* (*lacks)(const DeviceInfo&)) {
  return [lacks](const DeviceInfo* device) -> SkipReason {
    const char* lack = lacks(*device);
    return lack != nullptr ? lack : "";
  };
}

CatalogEntry product_entry(Operation operation, const MemoryMode& mode) {
  const auto make = [&mode](const Matrix& matrix, const Case& id, const DevicePtr& device) {
    return make_launch_executor(matrix, id, runtime_of(device), mode, tuned_product);
  };
  return {.operation = operation,
          .path = mode.path,
          .make = make,
          .each_call = true,
          .in_place = mode.can_share,
          .formats = every_format,
          .needs = needs_of(mode.lacks),
          .refuses = product_memory_skip_reason};
}

CatalogEntry probe_entry(Operation operation, const MemoryMode& mode) {
  const auto make = [&mode](const Case& id, const DevicePtr& device) {
    return make_probe(id, runtime_of(device), mode);
  };
  return {.operation = operation,
          .path = mode.path,
          .make = make,
          .needs = needs_of(mode.lacks),
          .refuses = probe_skip_reason};
}

CatalogEntry persistent_entry(Operation operation) {
  const auto make = [](const Matrix& matrix, const Case& /*id*/, const DevicePtr& device) {
    return make_persistent_executor(matrix, runtime_of(device));
  };
  return {.operation = operation,
          .path = "cl_persistent",
          .make = make,
          .needs = needs_of(mailbox_lacks),
          .refuses = persistent_skip_reason};
}

// The persistent kernel's empty round trip: one word there and one back.
CatalogEntry persistent_launch_entry() {
  CatalogEntry entry = persistent_entry(Operation::dense);
  entry.operation = Operation::launch;
  entry.refuses = nullptr;
  entry.make = ProbeFactory(
      [make = std::get<MatvecFactory>(entry.make)](const Case& id, const DevicePtr& device) {
        return make_matvec_trial(make, matvec_case(id.path, Shape::dense(1, 1)), device);
      });
  return entry;
}

CatalogEntry fused_entry() {
  const auto make = [](const Network& network, int streams, const DevicePtr& device) {
    return make_fused_executor(network, streams, runtime_of(device));
  };
  return {.operation = Operation::lpcnet_frame,
          .path = "cl_fused",
          .make = make,
          .needs = fused_needs,
          .refuses = fused_skip_reason};
}

}  // namespace

void add_opencl_paths(Catalog& entries) {
  for (const MemoryMode* mode : memory_modes()) {
    entries.push_back(product_entry(Operation::dense, *mode));
    entries.push_back(product_entry(Operation::sparse, *mode));
    entries.push_back(probe_entry(Operation::transfer, *mode));
    entries.push_back(probe_entry(Operation::sharing, *mode));
  }
  for (const Operation operation : {Operation::launch, Operation::read_memory, Operation::relu,
                                    Operation::sigmoid, Operation::multiply_add})
    entries.push_back(probe_entry(operation, copy_mode));
  entries.push_back(persistent_entry(Operation::dense));
  entries.push_back(persistent_entry(Operation::sparse));
  entries.push_back(persistent_launch_entry());
  entries.push_back(fused_entry());
  entries.push_back(chain_entry());
  entries.push_back(fused_network_entry());
}

}  // namespace breakeven
