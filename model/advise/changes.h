// How each path's time changed from one run to another, for each weight format.
#pragma once

#include "breakeven/profile.h"

namespace breakeven {

struct PathChange {
  std::string path;
  /// A network counts under its main format, and a case without weights under float32.
  const WeightFormat* format = nullptr;
  /// Those that both runs measured.
  int cases = 0;
  /// The geometric mean of the later time over the earlier one, and its 90% interval.
  double ratio = 1;
  double low = 1;
  double high = 1;

  [[nodiscard]] bool significant() const { return low > 1 || high < 1; }
};

/// The significant ones first, and among them the largest.
std::vector<PathChange> path_changes(const Profile& before, const Profile& after);

}  // namespace breakeven
