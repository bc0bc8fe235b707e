// The bench program.
#pragma once

#include "kernels/catalog.h"

namespace breakeven {

/// Times the paths of `entries` as the command line asks, and returns the exit status.
int bench_main(int argc, char** argv, const Catalog& entries);

}  // namespace breakeven
