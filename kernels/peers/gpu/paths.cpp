#include "kernels/peers/gpu/paths.h"

#include "kernels/offload.h"
#include "kernels/peers/peers.h"

namespace breakeven {

SkipReason device_blas_skip_reason(const Case& id, const DeviceInfo* device) {
  if (id.shape->stride() < id.shape->rows()) return "BLAS refuses a stride below the rows";
  return product_memory_skip_reason(id, device);
}

void add_gpu_peers([[maybe_unused]] Catalog& entries) {
#ifdef BREAKEVEN_CLBLAST
  entries.push_back(clblast_entry());
#endif
#ifdef BREAKEVEN_CUBLAS
  for (const bool mapped : {false, true}) entries.push_back(cublas_entry(mapped));
  entries.push_back(cublas_launch_entry());
  entries.push_back(cuda_graph_entry());
#endif
}

}  // namespace breakeven
