#include "kernels/opencl/paths.h"

#include "kernels/offload.h"
#include "kernels/opencl/frame/fused.h"
#include "kernels/opencl/matvec/product.h"
#include "kernels/opencl/network/chain.h"
#include "kernels/opencl/network/one_launch.h"

namespace breakeven {
namespace {

using namespace opencl;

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
          .needs = mode.needs,
          .refuses = product_memory_skip_reason};
}

}  // namespace

void add_opencl_paths(Catalog& entries) {
  for (const MemoryMode& mode : memory_modes()) {
    entries.push_back(product_entry(Operation::dense, mode));
    entries.push_back(product_entry(Operation::sparse, mode));
    entries.push_back(probe_entry(Operation::transfer, mode));
    entries.push_back(probe_entry(Operation::sharing, mode));
  }
  for (const Operation operation : {Operation::launch, Operation::read_memory, Operation::relu,
                                    Operation::sigmoid, Operation::multiply_add})
    entries.push_back(probe_entry(operation, copy_mode));
  for (const Operation operation : {Operation::dense, Operation::sparse, Operation::launch})
    entries.push_back(persistent_entry(operation));
  entries.push_back(fused_entry());
  for (const bool cooperates : {false, true}) entries.push_back(chain_entry(cooperates));
  entries.push_back(fused_network_entry());
}

}  // namespace breakeven
