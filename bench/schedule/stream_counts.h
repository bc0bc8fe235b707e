// The stream counts at which `breakeven run` measures LPCNet's whole frame, and networks.
#pragma once

#include "bench/supervise/supervisor.h"

namespace breakeven {

/// Counts that grow by twos and then by fours, until a frame takes several times its 10 ms.
void measure_frame_ladder(Supervisor& supervisor, const Catalog& paths, bool quick, double share);

/// The grid's networks at these counts, on the paths that a verdict needs most. A single count is
/// measured even where it has times already.
void measure_grid_networks(Supervisor& supervisor, const Catalog& paths,
                           const std::vector<int>& stream_counts, bool quick, double share,
                           const WeightFormat& format = float32_format());

/// A user's network on every path, at counts that grow by fours.
void measure_network_ladder(Supervisor& supervisor, const Catalog& paths, const NetworkId& network,
                            bool quick, double share);

/// The same with less effort, on the leading paths alone.
void measure_short_ladder(Supervisor& supervisor, const Catalog& paths, const NetworkId& network,
                          double share);

/// Each side's fastest paths for `like`'s frame or network, at counts a quarter apart around the
/// one from which the offload has been ahead. None where it always or never was.
Cases cases_near_break_even(const ResultsLog& log, const Case& like);

/// The count of `like`'s frame or network that tells most about its path's limit; empty where that
/// is known to 2%.
std::optional<Case> next_stream_count(const ResultsLog& log, const Case& like, bool first_step);

/// Closes in on the most streams whose p99 is within the period, with 100 periods for each count.
void measure_stream_limits(Supervisor& supervisor, const Catalog& paths, const Case& like,
                           int steps, double share);

}  // namespace breakeven
