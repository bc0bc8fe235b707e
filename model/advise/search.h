// Finding where the winner changes along one quantity.
#pragma once

#include <functional>

#include "breakeven/answer.h"
#include "model/predict/verdict.h"

namespace breakeven {

struct Search {
  double from = 1;
  double to = 1;
  /// The factor from one tried value to the next; between them, every change is bisected.
  double step = 2;
  bool whole_numbers = true;
  /// May be infinite. The break-even is the start of the range that pays here, or else of the next
  /// one, or else of the last before it.
  double asked = 1;
  /// Empty where a side has no time at this value.
  std::function<std::optional<Lead>(double)> lead;
};

Crossover search_crossover(const Search& search);

/// For a crossover without data: only the asked value is known.
Crossover unsearched_crossover(double asked, const std::optional<Lead>& lead);

}  // namespace breakeven
