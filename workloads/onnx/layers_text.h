// A model's workload as a workload file.
#pragma once

#include <optional>
#include <string>

#include "breakeven/workload.h"

namespace breakeven {

/// What `parse_workload` reads back, for one pass or at a rate. Throws InputError where a layer's
/// rate would be past its limits.
std::string layers_csv(const Workload& pass, std::optional<double> passes_per_second = {});

}  // namespace breakeven
