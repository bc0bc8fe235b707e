#include "kernels/peers/peers.h"

namespace breakeven {

const Catalog& catalog_with_peers() {
  static const Catalog entries = [] {
    Catalog all = catalog();
    add_cpu_peers(all);
    add_gpu_peers(all);
    return all;
  }();
  return entries;
}

}  // namespace breakeven
