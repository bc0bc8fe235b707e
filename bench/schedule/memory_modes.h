// What a run asks about the memory modes: which of them share, and which is the fastest.
#pragma once

#include "bench/supervise/supervisor.h"

namespace breakeven {

/// The few cases that tell sharing from copying, however little time is left.
void measure_sharing(Supervisor& supervisor, const Catalog& paths);

/// `paths` with only one memory mode: the one in which LPCNet's layers took the least time.
Catalog with_best_memory_mode(Catalog paths, const ResultsLog& log);

}  // namespace breakeven
