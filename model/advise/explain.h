// What stands behind an advice: the tails, the other paths, and the notes.
#pragma once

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

std::string too_few_offloads_note(const WeightFormat& format);
/// Empty for a GPU.
std::string device_note(const Profile& profile);
/// What holds for every answer of this profile.
Notes machine_notes(const Profile& profile);
/// Where the threaded path was not timed as `usage` would have it.
Notes threads_notes(const Profile& profile, const Usage& usage);

/// Why a workload has no offload, or that its times are extrapolated.
void add_workload_notes(Answer& answer, const Profile& profile, const Workload& workload,
                        const Usage& usage, bool fits_device);
/// What the times of a workload of products assume and leave out.
void add_caveats(Answer& answer, const Profile& profile, const Workload& workload,
                 const Usage& usage, bool has_frames);

/// `advise`, with what was assumed and left out, and the notes on this shape.
Answer shape_answer(const Profile& profile, const Shape& shape, const Usage& usage);

}  // namespace breakeven
