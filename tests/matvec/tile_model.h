// The AMX kernel on any processor.
#pragma once

#include <atomic>

#include "kernels/cpu/tiles.h"

namespace breakeven::test {

extern const TileKernels modelled_tiles;
inline std::atomic<int> modelled_products;

}  // namespace breakeven::test
