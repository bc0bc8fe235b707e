// The cases that a command line asks for.
#pragma once

#include "bench/suite/selection.h"
#include "bench/timing/flags.h"
#include "bench/timing/setup.h"

namespace breakeven {

/// It allocates no case's data, and says on standard error which cases a path refuses. Throws
/// InputError for a filter that matches nothing, and for a size that does not fit in memory.
Cases chosen_cases(const Flags& flags, const Setup& setup);

}  // namespace breakeven
