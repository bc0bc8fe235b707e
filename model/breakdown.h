// Splitting a time by the terms of its law.
#pragma once

#include "model/contest.h"
#include "model/explain.h"

namespace breakeven {

/// Empty where the entry's path has no law.
std::optional<Breakdown> break_down(const Entry& entry, const Shape& shape);

}  // namespace breakeven
