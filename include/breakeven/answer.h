// Whether the GPU wins, as data. Estimates and measurements both end here, and printers render it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "breakeven/advice.h"

namespace breakeven {

/// A change of winner along one quantity, such as the streams or a size.
struct Crossing {
  /// Where the two sides' times meet.
  double at = 0;
  /// Its 90% interval, inside which the verdict is `too_close`.
  double low = 0;
  double high = 0;
  /// Who wins above it.
  bool offload_wins = false;
};

/// `Advice` has the verdict and both sides' times.
struct Answer : Advice {
  /// From where the offload wins; the least value where it wins from the start. Empty for never.
  std::optional<Crossing> break_even;
  /// Every change of winner, ascending.
  std::vector<Crossing> crossings;
  /// Sentences: what was taken for granted, and what the times do not cover.
  std::vector<std::string> assumed;
  std::vector<std::string> left_out;
};

}  // namespace breakeven
