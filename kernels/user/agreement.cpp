#include "kernels/user/agreement.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

namespace breakeven::user {
namespace {

// Each leaves room for another order of a short sum, and for a device's mathematical functions.
double default_tolerance(const ElementType& type) {
  if (!type.is_real()) return 0;
  return type.lane_bytes == 2 ? 1e-2 : type.lane_bytes == 4 ? 1e-4 : 1e-10;
}

// At least the distance from a value to the next one that the type has.
double last_place(const ElementType& type, double value) {
  if (!type.is_real()) return 1;
  return std::abs(value) * (type.lane_bytes == 2   ? 0x1p-10
                            : type.lane_bytes == 4 ? 0x1p-23
                                                   : 0x1p-52);
}

}  // namespace

ExpectedArray::ExpectedArray(const Parameter& parameter, const Argument& start, const Argument& end,
                             double tolerance, std::int64_t steps)
    : type_(parameter.type),
      start_(&start),
      end_(&end),
      in_place_(parameter.role == Role::both),
      count_(parameter.summed ? 1 : static_cast<std::int64_t>(end.bytes()) / type_.lane_bytes),
      tolerance_(tolerance < 0 ? default_tolerance(type_) : tolerance),
      steps_(steps),
      typical_value_(tolerance_ > 0 ? typical_magnitude(false) : 0),
      typical_change_(tolerance_ > 0 && in_place_ ? typical_magnitude(true) : 0) {}

double ExpectedArray::widest_tolerance() const {
  return std::clamp(0.1, tolerance_, 1000 * tolerance_);
}

// A sum that cancels keeps the rounding errors of its terms, whose size the other numbers show.
// Huge ones must not count: a marker such as FLT_MAX is only one of the distinct values however
// often it comes, and a few others lie above the ninth decile.
double ExpectedArray::typical_magnitude(bool of_change) const {
  constexpr std::size_t enough_values = 1024;
  constexpr std::int64_t prime_stride = 1000003;
  std::map<double, std::int64_t> counts;
  std::int64_t seen = 0;
  for (std::int64_t i = 0, at = 0; i < count_ && counts.size() < enough_values; ++i) {
    at = (at + prime_stride) % count_;
    const double before = of_change ? type_.number(start_->data(), at) : 0;
    const double magnitude = std::abs(type_.number(end_->data(), at) - before);
    if (type_.is_padding(at) || !std::isfinite(magnitude)) continue;
    ++counts[magnitude];
    ++seen;
  }
  if (counts.empty()) return 0;
  const double median = std::next(counts.begin(), (std::ssize(counts) - 1) / 2)->first;
  auto decile = counts.begin();
  for (std::int64_t below = decile->second; below * 10 < seen * 9;) below += (++decile)->second;
  // Zeros tell nothing of the terms, and the random inputs are up to 1.
  return std::min(median, decile->first > 0 ? decile->first : 1);
}

bool ExpectedArray::agrees(const Argument& found, std::int64_t index, double tolerance,
                           double extra) const {
  if (type_.is_padding(index)) return true;
  if (!type_.is_real() && tolerance == 0 && extra == 0) {
    const std::int64_t at = index * type_.lane_bytes;
    return std::memcmp(found.data() + at, end_->data() + at, type_.lane_bytes) == 0;
  }
  const double got = type_.number(found.data(), index);
  const double wanted = type_.number(end_->data(), index);
  if (!std::isfinite(wanted)) return got == wanted || (std::isnan(got) && std::isnan(wanted));
  double allowed = tolerance * (std::abs(wanted) + typical_value_);
  if (in_place_) {
    const double change = std::abs(wanted - type_.number(start_->data(), index));
    const double storing = 2 * static_cast<double>(steps_) * last_place(type_, wanted);
    allowed = std::fmin(allowed, tolerance * (change + typical_change_) + storing);
  }
  return std::abs(got - wanted) <= allowed + extra;
}

}  // namespace breakeven::user
