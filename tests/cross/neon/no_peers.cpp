#include "kernels/peers/peers.h"

namespace breakeven {

const Catalog& catalog_with_peers() { return catalog(); }

}  // namespace breakeven
