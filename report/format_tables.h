// What a run of several weight formats says of each, whatever workload its report is about.
#pragma once

#include "report/overview.h"
#include "report/page.h"

namespace breakeven {

/// A large matrix and the crossover in each format, then the built-in quantised workloads. `usage`
/// is that of an ordinary program.
void write_format_tables(const Profile& profile, const Usage& usage, Page& page);

}  // namespace breakeven
