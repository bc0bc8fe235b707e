// Naming the case in which a driver crashes bench.
#pragma once

#include "breakeven/case.h"

namespace breakeven {

/// From now on, a crash prints the running case and gives exit status 1.
void announce_crashes();

void set_running_case(const Case& id);

}  // namespace breakeven
