// Order statistics of a sample.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace breakeven {

/// The value below which `share` of a non-empty sample lies, interpolated between neighbours.
inline double quantile(std::vector<double> values, double share) {
  const double position = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::ptrdiff_t>(position);
  const auto low = values.begin() + below;
  std::nth_element(values.begin(), low, values.end());
  if (low + 1 == values.end()) return *low;
  const double high = *std::min_element(low + 1, values.end());
  return *low + (high - *low) * (position - static_cast<double>(below));
}

inline double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

}  // namespace breakeven
