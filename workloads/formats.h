// The weight formats of a workload's layers.
#pragma once

#include <string>
#include <vector>

#include "breakeven/workload.h"

namespace breakeven {

/// Each once, the one with the most multiply-adds first.
std::vector<const WeightFormat*> formats_by_work(const Workload& workload);

/// The same layers, all in one format. Throws InputError, naming a layer that cannot have it.
Workload with_format(Workload workload, const WeightFormat& format);

/// "16x1".
std::string block_text(const WeightFormat& format);

}  // namespace breakeven
