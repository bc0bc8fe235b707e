// The peers that run on a GPU.
#pragma once

#include "kernels/catalog.h"

namespace breakeven {

CatalogEntry clblast_entry();
CatalogEntry cublas_entry(bool mapped);
CatalogEntry cublas_launch_entry();
CatalogEntry cuda_graph_entry();

/// BLAS's rule on the stride, and the device's memory.
SkipReason device_blas_skip_reason(const Case& id, const DeviceInfo* device);

}  // namespace breakeven
