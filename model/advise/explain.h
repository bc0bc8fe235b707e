// What stands behind an advice: where the time goes, the tails, and the findings.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/advice.h"
#include "model/advise/finding.h"

namespace breakeven {

/// A path's time, split by the terms of its cost model. The parts sum to the time.
struct Breakdown {
  double fixed_us = 0;  ///< launch, commands and waits: what a call of no size would cost
  double upload_us = 0;
  double kernel_us = 0;
  double download_us = 0;
  double weights_us = 0;  ///< this call's share of uploading the weights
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

/// The paths that the profile knows of, but that have no data for this advice. A peer counts only
/// with the formats that it ran.
std::vector<std::string> unmeasured_paths(const Profile& profile, const Usage& usage,
                                          const Advice& advice,
                                          const WeightFormat& format = float32_format());

/// `usage` without the persistent kernel, which few programs can adopt.
Usage launches_only(const Profile& profile, Usage usage);
/// The same, but empty where that kernel is not allowed anyway, or is the only offload.
std::optional<Usage> without_persistent(const Profile& profile, const Usage& usage);
/// Whether it is allowed, and was measured with this format.
bool has_persistent(const Profile& profile, const Usage& usage, const WeightFormat& format);
/// Whether it can be advised. It has a time only where uploading the weights is too rare to count.
bool persistent_competes(const Profile& profile, const Usage& usage, const WeightFormat& format);

/// What holds for every answer of this profile in this format.
Findings machine_findings(const Profile& profile, const WeightFormat& format = float32_format());

/// Where the threaded path was not timed as `usage` would have it.
Findings threads_findings(const Profile& profile, const Usage& usage);

/// The kinds of finding that the times of one advice show by themselves.
std::vector<Finding::Kind> findings_in(const Profile& profile, const Shape& shape,
                                       const Advice& advice);

/// Whether this many weights outgrow a core's cache, while the profile has only hot loops.
bool lacks_cold_weights(const Profile& profile, double working_set_bytes);

Finding exceeds_device_finding(const Profile& profile, double weight_bytes);

/// Whether `io:in_place`, which `usage` leaves out, would make an offload the clear winner.
bool in_place_would_win(const Advice& staged, const Advice& in_place);

/// All that bears on this advice.
Findings shape_findings(const Profile& profile, const Shape& shape, const Usage& usage,
                        const Advice& advice);

}  // namespace breakeven
