#include "kernels/peers/gpu/paths.h"

#include "kernels/offload.h"
#include "kernels/peers/peers.h"

namespace breakeven {

Obstacle device_blas_obstacle(const Case& id, const DeviceInfo* device) {
  if (id.shape->stride() < id.shape->rows()) return "BLAS refuses a stride below the rows";
  return product_memory_obstacle(id, device);
}

void add_gpu_peers([[maybe_unused]] Catalog& entries) {
#ifdef BREAKEVEN_CLBLAST
  entries.push_back(clblast_entry());
#endif
#ifdef BREAKEVEN_CUBLAS
  entries.push_back(cublas_entry());
  entries.push_back(cublas_launch_entry());
#endif
}

}  // namespace breakeven
