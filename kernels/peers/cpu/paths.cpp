#include "kernels/peers/peers.h"

namespace breakeven {
void add_cpu_peers(Catalog& /*entries*/) {}
}  // namespace breakeven
