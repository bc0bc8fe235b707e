// Finding where the winner changes along one quantity.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "model/advise/crossovers.h"

namespace breakeven {

struct Lead {
  /// log2(CPU time / offload time): above 0 where offloading pays.
  double doublings = 0;
  bool extrapolated = false;
};

struct Search {
  double from = 1;
  double to = 1;
  /// The factor from one tried value to the next; between them, crossings are bisected.
  double step = 2;
  bool whole_numbers = true;
  /// May be infinite.
  double asked = 1;
  /// Empty where a side has no time at this value.
  std::function<std::optional<Lead>(double)> lead;
};

/// A lead of under 5% that comes and goes again is noise, and is not reported as two crossings.
Crossover search_crossover(const Search& search);

/// For a crossover without data: only the asked value is known.
Crossover unmeasured_crossover(double asked, bool pays);

}  // namespace breakeven
