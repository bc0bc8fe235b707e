// What would have to change for offloading to pay.
#pragma once

#include "breakeven/answer.h"

namespace breakeven {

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

/// The side n from which offloading a dense n x n matrix pays.
Crossover square_side(const Profile& profile, const Usage& usage, const WeightFormat& format);

}  // namespace breakeven
