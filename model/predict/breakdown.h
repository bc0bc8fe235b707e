// Splitting a time by the terms of its law.
#pragma once

#include "model/advise/explain.h"
#include "model/predict/selector.h"

namespace breakeven {

/// Empty where the entry's path has no law.
std::optional<Breakdown> break_down(const Entry& entry, const Shape& shape);

}  // namespace breakeven
