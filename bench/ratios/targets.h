// The speed targets that `breakeven ratios` measures: which cases each compares, and its limits.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "breakeven/case.h"

namespace breakeven {

/// The fastest of `ours` against the fastest of `rivals`, on one shape or stream count.
struct Comparison {
  std::string label;
  std::vector<Case> ours;
  std::vector<Case> rivals;  ///< empty for a target in microseconds
  std::optional<Case> floor;
};

enum class FigureKind {
  time_ratio,    ///< our time over the rival's; limits are upper ones
  speed_up,      ///< the rival's time over ours; limits are lower ones
  microseconds,  ///< our time; limits are upper ones
  p99,           ///< the same for the time that 99 of 100 calls keep within
};

struct SpeedTarget {
  std::string ours;
  std::string against;
  FigureKind figure = FigureKind::time_ratio;
  std::optional<double> mean_limit;  ///< on the geometric mean
  std::optional<double> each_limit;
  std::vector<Comparison> comparisons;
  /// On fewer cores the figure is shown, but not judged.
  int least_cores = 1;
  /// The rivals are one library's ways, so a run that lacks one has not seen it at its best.
  bool needs_every_rival = false;

  [[nodiscard]] bool is_ratio() const {
    return figure == FigureKind::time_ratio || figure == FigureKind::speed_up;
  }
  [[nodiscard]] bool needs_gpu() const { return is_offload(comparisons[0].ours[0].path); }
};

const std::vector<SpeedTarget>& speed_targets();

/// The empty launches, and the read that gives the device's bandwidth.
std::vector<Case> device_floor_cases();

/// What to measure, each case once and those of one shape together. It leaves out a comparison
/// of which either side cannot run, and every offload unless the device is a GPU.
std::vector<Case> ratio_cases(const std::function<bool(const Case&)>& can_run, bool has_gpu);

/// Whether a target rests on this case's p99, which takes a hundred calls.
bool needs_p99(const Case& id);

}  // namespace breakeven
