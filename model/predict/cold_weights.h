// What weights cost that other layers have pushed out of a cache.
#pragma once

#include "model/predict/profile_data.h"

namespace breakeven {

/// Sets each curve's ladder from the `working_set` cases that have a hot twin. A path without any
/// takes the ladder of the best measured path of its kind: one core, threads or a device. A format
/// with fewer of them than float32 takes that one's cost of a byte, scaled to its own cases.
void add_ladders(ProfileData& data);

}  // namespace breakeven
