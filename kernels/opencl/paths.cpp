#include "kernels/opencl/paths.h"

#include "kernels/offload.h"
#include "kernels/opencl/matvec/executor.h"
#include "kernels/opencl/probes.h"

namespace breakeven {
namespace {

using namespace opencl;

std::function<Obstacle(const DeviceInfo*)> needs_of(const char* (*lacks)(const DeviceInfo&)) {
  return [lacks](const DeviceInfo* device) -> Obstacle {
    const char* lack = lacks(*device);
    return lack != nullptr ? lack : "";
  };
}

CatalogEntry product_entry(Operation operation, const MemoryMode& mode) {
  const MatvecFactory make = [&mode](const Matrix& matrix, const Case& id,
                                     const DevicePtr& device) {
    return make_launch_executor(matrix, id, runtime_of(device), mode, tuned_product);
  };
  return {.operation = operation,
          .path = mode.path,
          .make = make,
          .each_call = true,
          .in_place = mode.can_share,
          .needs = needs_of(mode.lacks),
          .refuses = product_memory_obstacle};
}

CatalogEntry probe_entry(Operation operation, const MemoryMode& mode) {
  const ProbeFactory make = [&mode](const Case& id, const DevicePtr& device) {
    return make_probe(id, runtime_of(device), mode);
  };
  return {.operation = operation,
          .path = mode.path,
          .make = make,
          .needs = needs_of(mode.lacks),
          .refuses = probe_obstacle};
}

}  // namespace

void add_opencl_paths(Catalog& entries) {
  for (const MemoryMode* mode : {&copy_mode, &pinned_mode, &host_ptr_mode, &alloc_host_mode,
                                 &svm_coarse_mode, &svm_fine_mode, &host_mem_mode}) {
    entries.push_back(product_entry(Operation::dense, *mode));
    entries.push_back(product_entry(Operation::sparse, *mode));
    entries.push_back(probe_entry(Operation::transfer, *mode));
    entries.push_back(probe_entry(Operation::sharing, *mode));
  }
  entries.push_back(probe_entry(Operation::launch, copy_mode));
  entries.push_back(probe_entry(Operation::read_memory, copy_mode));
}

}  // namespace breakeven
