// What `breakeven run` measures, most important first.
#pragma once

#include "bench/supervise/supervisor.h"
#include "breakeven/workload.h"

namespace breakeven {

/// The time for measuring, and for the fit, the validation and the plots after it.
SupervisorOptions run_time_limits(bool quick);

/// Throws InputError for a layer that this machine's memory cannot hold.
void require_memory(const Workload& workload);

void measure_machine(Supervisor& supervisor, const Workload& workload, bool quick);

}  // namespace breakeven
