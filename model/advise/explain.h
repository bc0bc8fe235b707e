// What stands behind an advice: where the time goes, the tails, and the caveats.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/advice.h"

namespace breakeven {

/// A path's time, split by the terms of its fitted law. The parts sum to the time.
struct Breakdown {
  double fixed_us = 0;  ///< launch, commands and waits: what a call of no size would cost
  double upload_us = 0;
  double kernel_us = 0;
  double download_us = 0;
  double weights_us = 0;  ///< this call's share of handing the weights over
};

/// `time` is an entry of `advise(profile, shape, usage)`. Empty for a path with too few shapes.
std::optional<Breakdown> break_down(const Profile& profile, const Shape& shape, const Usage& usage,
                                    const PathTime& time);

/// The counters of single calls. Only a measured case has them.
struct Tail {
  std::optional<double> p50_us;
  std::optional<double> p99_us;
  std::optional<double> host_cpu_us;
};

Tail measured_tail(const Profile& profile, const Shape& shape, const Usage& usage,
                   const PathTime& time);

/// The paths that the profile knows of, but that have no data for this advice.
std::vector<std::string> unmeasured_paths(const Profile& profile, const Usage& usage,
                                          const Advice& advice);

/// The one offload that needs no launch for each call.
inline constexpr std::string_view persistent_path = "cl_persistent";

/// `usage` without the persistent kernel, which few programs can adopt.
Usage launches_only(const Profile& profile, Usage usage);
/// The same, but empty where that kernel is not allowed anyway, or is the only offload.
std::optional<Usage> without_persistent(const Profile& profile, const Usage& usage);
/// Whether it can be advised. It has no time where the weights are handed over again.
bool persistent_competes(const Profile& profile, const Usage& usage);

/// Whether an offload is faster than the CPU, and every one that is, is of this kind.
bool only_persistent_wins(const Advice& advice);
bool only_in_place_wins(const Advice& advice);

/// Whether the CPU wins a batch, but not on one core; and why that calls for care.
bool only_threads_win_batch(const Shape& shape, const Advice& advice);
inline constexpr std::string_view cached_vectors_reason =
    "cpu_threads is timed with the vectors in its cores' caches, and a caller that writes and "
    "reads a whole batch on one core can pay several times as much";

/// Sentences that hold for every answer of this profile: the device is a CPU, there is none, its
/// type is not given, the persistent kernel was not tried.
std::vector<std::string> machine_caveats(const Profile& profile);

/// Sentences for where cpu_threads was not timed as `usage` would have it.
std::vector<std::string> threads_caveats(const Profile& profile, const Usage& usage);

/// Sentences about this answer: it is extrapolated, or only a persistent kernel or `io:in_place`
/// wins.
std::vector<std::string> shape_caveats(const Profile& profile, const Shape& shape,
                                       const Usage& usage, const Advice& advice);

}  // namespace breakeven
