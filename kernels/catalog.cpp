#include "kernels/catalog.h"

#include "kernels/cpu/paths.h"
#include "kernels/lpcnet/paths.h"
#include "kernels/network/paths.h"
#include "kernels/opencl/paths.h"

namespace breakeven {

const Catalog& catalog() {
  static const Catalog entries = [] {
    Catalog all;
    add_cpu_paths(all);
    add_opencl_paths(all);
    add_frame_paths(all);
    add_network_paths(all);
    return all;
  }();
  return entries;
}

}  // namespace breakeven
