// A law for a format with few measurements, from that of a format with many.
#pragma once

#include "model/fit/regression.h"

namespace breakeven {

/// A law, and how many of the observations it has used up.
struct SpentLaw {
  Terms law{};
  double parameters = 0;
};

bool has_batches(const std::vector<Observation>& observations);

/// A law that `fit_law` chose.
SpentLaw chosen_law(const Terms& law);

struct Loan {
  Terms law{};
  const WeightFormat* from = nullptr;
  const WeightFormat* to = nullptr;
  /// A device's launches and copies cost the same for every format. A host has none, and what it
  /// does with a vector is the kernel's own work.
  bool device = false;
};

/// Keeps the lent law's knees, and fits one factor for each kind of cost. The result is a mean of
/// that and `own`, by how well each should predict unseen shapes.
SpentLaw adapt_law(const Loan& loan, const SpentLaw& own,
                   const std::vector<Observation>& observations);

}  // namespace breakeven
