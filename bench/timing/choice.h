// The cases that a command line asks for.
#pragma once

#include "bench/suite/context.h"
#include "bench/suite/selection.h"
#include "bench/timing/flags.h"
#include "bench/timing/setup.h"

namespace breakeven {

struct ChosenCases {
  Cases runnable;
  Refusals refusals;
};

/// It allocates no case's data. Throws InputError for a filter that matches nothing, and for a size
/// that does not fit in memory.
ChosenCases chosen_cases(const Flags& flags, const Setup& setup);

}  // namespace breakeven
