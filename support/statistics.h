// Order statistics of a sample, and rounding.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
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

/// The double nearest to the value's first `digits` decimal digits, so that it prints as those.
inline double significant(double value, int digits) {
  std::array<char, 32> text{};
  const auto written =
      std::to_chars(text.begin(), text.end(), value, std::chars_format::general, digits);
  std::from_chars(text.begin(), written.ptr, value);
  return value;
}

inline double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

}  // namespace breakeven
