// The model's answers for one run, which both the text and the plots show.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/advise/crossovers.h"
#include "model/advise/sharing.h"
#include "model/advise/streams.h"
#include "model/advise/workload_advice.h"
#include "model/words.h"
#include "report/report.h"

namespace breakeven {

/// The advice on a workload, or why there is none.
struct WorkloadFinding {
  std::optional<WorkloadAdvice> advice;
  std::string why_not;
};

/// What `frame_approach` gives.
inline constexpr std::array<std::string_view, 3> frame_approaches = {"CPU", "call by call",
                                                                     "fused"};

struct Findings {
  Findings(const FittedRun& run, const Workload& workload);

  const Results& results;
  const Profile& profile;
  const std::optional<Validation>& validation;

  /// The CPU and the device, with a device that is a CPU called one.
  std::string machine;
  bool has_offload = false;
  bool has_persistent = false;
  bool device_is_cpu = false;
  WorkloadFinding lpcnet;
  /// Empty where the workload is LPCNet.
  std::optional<WorkloadFinding> own_workload;
  /// The side n of a dense n x n matrix, at batch 1, against all measured cores and against one.
  Crossover square_side;
  Crossover square_side_one_core;
  /// Against all cores, and without the persistent kernel.
  Crossover square_side_with_launch;
  /// The main workload without the persistent kernel; empty where that was not measured anyway.
  std::optional<WorkloadAdvice> launched;
  /// The main workload on one core.
  std::optional<WorkloadAdvice> one_core;
  std::optional<FrameAdvice> frame;
  std::vector<SharingEvidence> sharing;

  /// The workload that the verdict is about.
  [[nodiscard]] const WorkloadFinding& main() const {
    return own_workload ? *own_workload : lpcnet;
  }
  /// "the GPU", or "OpenCL on the CPU".
  [[nodiscard]] std::string offload_name() const;
  /// Empty where no CPU path has data for the shape.
  [[nodiscard]] std::optional<Advice> advice(const Shape& shape, const Usage& usage = {}) const;
  /// No crossover is measured where no CPU path has data for the shape.
  [[nodiscard]] Crossovers crossovers(const Shape& shape, const Usage& usage = {}) const;
  /// The path of this approach that holds the most streams; null where none was measured.
  [[nodiscard]] const FramePath* most_streams(std::string_view approach) const;
  /// Allows every path but the persistent kernel, which has no launch.
  [[nodiscard]] Usage with_launch() const;
};

/// The entry of one path; null where it has no data.
const PathTime* time_of(const Advice& advice, std::string_view path);

/// The layers of a workload with those of one shape joined: "dense1, dense2".
std::vector<Layer> distinct_layers(const Workload& workload);

}  // namespace breakeven
