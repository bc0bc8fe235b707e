// The verdict on a workload that runs as a network, over every approach.
#pragma once

#include <optional>
#include <vector>

#include "model/advise/capacity.h"
#include "model/advise/crossovers.h"
#include "model/advise/finding.h"
#include "model/predict/network.h"

namespace breakeven {

struct NetworkPath : NetworkTime {
  /// Empty without a period.
  std::optional<HeldStreams> held;
  /// The time at 1, 2, 4 and more streams, as far as it has one.
  std::vector<std::pair<int, PathTime>> curve;
};

struct NetworkAdvice {
  /// 0 for one pass.
  double period_us = 0;
  /// Without timed networks in the profile, the times are only sums of layers.
  bool is_calibrated = false;
  Verdict verdict = Verdict::no_gpu;
  /// Fastest first. Empty where the network has no time, and a finding says why.
  std::vector<NetworkPath> paths;
  /// The path to take on each side.
  std::optional<NetworkPath> cpu;
  std::optional<NetworkPath> offload;
  Crossover gpu_wins_from;
  /// See the function of this name.
  std::optional<bool> call_by_call_pays;
  Findings findings;
};

/// Throws InputError where `usage` makes no sense.
NetworkAdvice advise_network(const Profile& profile, const Workload& workload,
                             const Usage& usage = {}, int streams = 1);

}  // namespace breakeven
