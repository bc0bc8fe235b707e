// One path's times over one size, such as a count of streams, joined by straight lines.
#pragma once

#include "breakeven/advice.h"
#include "model/predict/profile_data.h"

namespace breakeven {

struct SizeEstimate {
  PathTime time;
  /// The extrapolation penalty, in log2 units.
  double doubt = 0;
};

struct SizeCurve {
  std::string path;
  /// Never empty.
  std::map<std::int64_t, Timing> points;

  [[nodiscard]] std::int64_t largest_size() const { return points.rbegin()->first; }
  [[nodiscard]] bool varies() const { return points.size() > 1; }
  [[nodiscard]] SizeEstimate at(double size) const;
};

/// As `side_leader`, at this size.
std::optional<PathTime> fastest_at(const std::vector<SizeCurve>& curves, bool offload, double size);

}  // namespace breakeven
