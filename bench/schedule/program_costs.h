// What a program pays beyond a hot loop on all cores: cold weights, and having fewer cores.
#pragma once

#include "bench/supervise/supervisor.h"

namespace breakeven {

/// A few layers that go through copies of their weights, from a core's cache to main memory.
void measure_cold_weights(Supervisor& supervisor, const Catalog& paths, bool quick, double share,
                          const WeightFormat& format = float32_format());

/// The threaded path on 2, 4, 8 and more cores.
void measure_fewer_cores(Supervisor& supervisor, const Catalog& paths, double share);

}  // namespace breakeven
