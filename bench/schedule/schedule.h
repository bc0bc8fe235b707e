// What `breakeven run` measures, most important first.
#pragma once

#include "bench/suite/formats.h"
#include "bench/supervise/supervisor.h"
#include "breakeven/workload.h"

namespace breakeven {

/// The time for measuring, and for the fit, the validation and the plots after it.
SupervisorOptions run_time_limits(bool quick);

/// Throws InputError for a layer that this machine's memory cannot hold.
void require_memory(const Workload& workload);

/// It measures float32, the formats of the built-in workloads and of this one, and `formats`.
void measure_machine(Supervisor& supervisor, const Workload& workload, const Formats& formats,
                     bool quick);

}  // namespace breakeven
