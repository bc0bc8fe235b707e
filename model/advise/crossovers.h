// What would have to change for offloading to pay.
#pragma once

#include <optional>
#include <vector>

#include "breakeven/advice.h"

namespace breakeven {

/// One quantity, moved while all else stays as asked.
struct Crossover {
  /// False where the profile has no data to move it by; there are no crossings then.
  bool measured = false;
  /// Whether offloading pays at the asked value.
  bool pays_already = false;
  /// The first value at which offloading pays: the asked one where it already does, and the least
  /// that pays for an unlimited reuse. Empty for never.
  std::optional<double> break_even;
  /// Whether `break_even` lies outside the measured range.
  bool extrapolated = false;
  /// Every value at which the winner changes, ascending.
  std::vector<double> crossings;
  /// The largest value that was tried: "never" holds up to here.
  double searched_to = 0;
  /// Whether the times part fast enough at each crossing to place it to two digits, and not one.
  bool sharp = true;

  /// Where the stretch that holds `break_even` starts; `least` where no crossing precedes it.
  [[nodiscard]] std::optional<double> paying_from(double least) const {
    if (!break_even || !measured) return break_even;
    for (const double crossing : crossings) {
      if (crossing <= *break_even) least = crossing;
    }
    return least;
  }
};

struct Crossovers {
  Crossover batch;
  Crossover scale;  ///< the factor on both rows and cols
  Crossover reuse;
  Crossover fixed_cost_us;  ///< of the best offload; it pays below the crossing
};

/// Compares times alone, so it also answers where the device is a CPU. Throws as `advise` does.
Crossovers find_crossovers(const Profile& profile, const Shape& shape, const Usage& usage = {});

/// The shape with rows, cols and stride multiplied; empty where that is past Shape's limits.
/// Whether the rows and the stride are whole blocks stays as it is, since that changes a time, and
/// the cols make up for rounding the rows.
std::optional<Shape> scaled_shape(const Shape& shape, double factor);
/// The largest batch that Shape's limits allow for these rows and cols.
double largest_batch(const Shape& shape);

}  // namespace breakeven
