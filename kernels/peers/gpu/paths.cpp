#include "kernels/peers/peers.h"

namespace breakeven {
void add_gpu_peers(Catalog& /*entries*/) {}
}  // namespace breakeven
