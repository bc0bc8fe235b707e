// How a run did on a speed target.
#pragma once

#include "bench/ratios/targets.h"
#include "breakeven/results.h"

namespace breakeven {

struct FastestPath {
  std::string path;
  double time_us = 0;
};

/// A comparison of which both sides were measured.
struct ComparisonScore {
  std::string label;
  FastestPath ours;
  std::optional<FastestPath> rival;
  std::optional<FastestPath> floor;
  double figure = 0;
  bool past_each_limit = false;
};

enum class Standing {
  met,
  missed,
  incomplete,  ///< some comparisons or rivals are missing, and the others do not settle it
  not_measured,
};

struct TargetScore {
  Standing standing = Standing::not_measured;
  std::vector<ComparisonScore> comparisons;
  /// The geometric mean and the worst of the figures, where there are any.
  double mean = 0;
  double worst = 0;
  /// What is missing and why: comparisons, or some of the rivals.
  std::vector<std::string> gaps;
};

/// The fastest of these cases that the run has, by their medians or else by this counter.
std::optional<FastestPath> fastest_of(const std::vector<Case>& cases, const Results& results,
                                      const std::string& counter = "");

/// Why the run's offloads say nothing of a GPU; empty where they do.
std::string why_no_gpu(const Machine& machine);

TargetScore score_target(const SpeedTarget& target, const Results& results);

/// The table of all targets, then each one's comparisons, then the device's floors.
std::string ratios_text(const Results& results);

}  // namespace breakeven
