// bench as the child of `breakeven`, which asks for one step at a time (bench/supervise/worker.h).
#pragma once

#include "bench/timing/flags.h"
#include "kernels/catalog.h"

namespace breakeven {

/// Answers requests on the supervisor's socket until it closes.
void serve_supervisor(const Flags& flags, const Catalog& entries);

}  // namespace breakeven
