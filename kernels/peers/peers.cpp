#include "kernels/peers/peers.h"

#include "kernels/network/paths.h"

namespace breakeven {

const Catalog& catalog_with_peers() {
  static const Catalog entries = [] {
    Catalog all = catalog();
    add_cpu_peers(all);
    add_call_by_call_networks(all);
    add_gpu_peers(all);
    return all;
  }();
  return entries;
}

}  // namespace breakeven
