#pragma once

#include "kernels/catalog.h"

namespace breakeven {

void add_opencl_paths(Catalog& entries);

}  // namespace breakeven
