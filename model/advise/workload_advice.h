// The verdict on a whole workload. Its totals cover the matrix products alone.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "breakeven/advice.h"
#include "breakeven/workload.h"
#include "model/advise/crossovers.h"
#include "model/advise/finding.h"

namespace breakeven {

/// The fastest path of each side among the `pace_us` cases of a layer's shape.
struct PacedTimes {
  int pace_us = 0;
  PathTime cpu;
  PathTime offload;
};

struct LayerAdvice {
  Step layer;  ///< its batch is multiplied by the streams
  Advice advice;
  std::optional<PacedTimes> paced;
  /// As `Usage::working_set`: what the workload goes through between two of its calls.
  std::int64_t working_set = 0;
};

/// Microseconds for one second of work, or for one pass where the workload has no rates.
struct Total {
  double time_us = 0;
  double low_us = 0;
  double high_us = 0;

  [[nodiscard]] bool meets_real_time() const { return time_us <= 1e6; }
};

struct WorkloadAdvice {
  std::string name;
  bool has_rates = true;
  int streams = 1;
  /// Compares `cpu` with `offloaded`.
  Verdict verdict = Verdict::no_gpu;
  std::vector<LayerAdvice> layers;
  Total cpu;
  /// Empty where some layer has no offload.
  std::optional<Total> offloaded;
  /// Each layer on its `Advice::best`.
  Total mixed;
  /// A lower bound, not a measurement: the layers of one rate share one round trip, and their
  /// intermediates stay on the device.
  std::optional<double> one_trip_bound_us;
  /// Whether `offloaded` beats `cpu` in a hot loop, but not at the layers' real pace.
  bool slower_at_real_pace = false;
  /// The stream count from which `offloaded` beats `cpu`.
  Crossover gpu_wins_from;
  Findings findings;

  /// Whether offloading some layers clearly beats the CPU, although offloading all does not.
  [[nodiscard]] bool only_a_mix_pays() const {
    return verdict != Verdict::no_gpu && offloaded && offloaded->high_us >= cpu.low_us &&
           mixed.high_us < cpu.low_us && !slower_at_real_pace;
  }
};

/// Withdraws a verdict where the same layers, run as a network, give the other winner.
void temper_totals(WorkloadAdvice& advice, std::optional<bool> pays_as_a_network);

/// Throws InputError, naming the layer, where no CPU path has data for one.
WorkloadAdvice advise_workload(const Profile& profile, const Workload& workload,
                               const Usage& usage = {}, int streams = 1);

}  // namespace breakeven
