// The stream counts at which `breakeven run` measures LPCNet's whole frame.
#pragma once

#include "bench/supervise/supervisor.h"

namespace breakeven {

/// Counts that grow by twos and then by fours, on each path until a frame takes several times 10
/// ms.
void measure_frame_ladder(Supervisor& supervisor, const Catalog& paths, bool quick, double share);

/// The count that tells most about a path's limit; empty where that is known to 2%.
std::optional<Case> next_frame_case(const ResultsLog& log, const std::string& path,
                                    bool first_step);

/// Closes in on the most streams whose p99 is within the frame, with 100 frames for each count.
void measure_frame_limits(Supervisor& supervisor, const Catalog& paths, int steps, double share);

}  // namespace breakeven
