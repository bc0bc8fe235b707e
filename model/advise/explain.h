// What stands behind an advice: the tails, the other paths, and the notes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/answer.h"
#include "model/predict/breakdown.h"

namespace breakeven {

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

/// `usage` as an ordinary program would have it: without the persistent kernel, if others offload.
inline Usage ordinary_usage(const Profile& profile, const Usage& usage) {
  return without_persistent(profile, usage).value_or(usage);
}

// Each note is a sentence for the reader of an answer.
using Notes = std::vector<std::string>;

inline constexpr const char* overlap_note =
    "Columns that overlap are priced as if they did not, so the times may be far too long; "
    "'breakeven run --workload' measures them.";
inline constexpr const char* upload_note =
    "Uploading the weights was not measured on enough shapes of this kind, so no offload has a "
    "time; leave out --reuse.";
std::string too_few_offloads_note(const WeightFormat& format);
std::string exceeds_device_note(const Profile& profile, double weight_bytes);
std::string hot_loops_note(double weight_bytes);

/// Empty for a GPU.
std::string device_note(const Profile& profile);
/// What holds for every answer of this profile.
Notes machine_notes(const Profile& profile);
/// Where the threaded path was not timed as `usage` would have it.
Notes threads_notes(const Profile& profile, const Usage& usage);

inline bool columns_overlap(const Shape& shape) {
  return !shape.is_sparse() && shape.stride() < shape.rows();
}
/// Whether this many weights outgrow a core's cache, while the profile has only hot loops.
bool lacks_cold_weights(const Profile& profile, double working_set_bytes);

/// `advise`, with what was assumed and left out, and the notes on this shape.
Answer shape_answer(const Profile& profile, const Shape& shape, const Usage& usage);

}  // namespace breakeven
