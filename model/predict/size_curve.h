// One path's times over one size, such as a count of streams, joined by straight lines.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "breakeven/advice.h"
#include "model/predict/profile_data.h"

namespace breakeven {

struct SizeEstimate {
  PathTime time;
  double p99_us = 0;
  /// The extrapolation penalty, in log2 units.
  double doubt = 0;
};

struct SizeCurve {
  std::string path;
  /// Never empty.
  std::map<std::int64_t, Timing> points;
  /// See `handicap`.
  double handicap = 1;
  /// False where the points are derived from other measurements.
  bool is_measured = true;

  [[nodiscard]] std::int64_t largest_size() const { return points.rbegin()->first; }
  [[nodiscard]] bool varies() const { return points.size() > 1; }
  [[nodiscard]] SizeEstimate at(double size) const;
};

/// The fastest of one side at this size, an extrapolated time competing with its penalty added.
std::optional<PathTime> fastest_at(const std::vector<SizeCurve>& curves, bool offload, double size);

}  // namespace breakeven
