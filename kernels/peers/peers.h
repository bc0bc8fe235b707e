// Other people's libraries as paths. Only the programs and the tests link them.
#pragma once

#include "kernels/catalog.h"

namespace breakeven {

/// Our own paths, and the peers that were found when this was built.
const Catalog& catalog_with_peers();

}  // namespace breakeven
