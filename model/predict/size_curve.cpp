#include "model/predict/size_curve.h"

#include <algorithm>

#include "model/predict/verdict.h"
#include "support/lists.h"

namespace breakeven {
namespace {

SizeEstimate size_estimate(const SizeCurve& curve, const Timing& timing, Source source,
                           double doubt = 0) {
  return {{curve.path, Io::staged, timing.time_us, timing.low_us, timing.high_us, source,
           source == Source::measured ? timing.p99_us : 0},
          doubt};
}

// A smaller size takes between as long as the smallest measured, and its share of that.
SizeEstimate below_range(const SizeCurve& curve, double size) {
  const auto& [smallest, first] = *curve.points.begin();
  const double share = size / static_cast<double>(smallest);
  const double guess = is_offload(curve.path) ? 1 : share;
  return size_estimate(curve, {first.time_us * guess, first.low_us * share, first.high_us},
                       Source::extrapolated, 0.25 * std::log2(1 / share));
}

// A busy processor takes more work in turns, so the time grows in proportion. One that was not yet
// full at the last size may do better, by following the last slope.
SizeEstimate above_range(const SizeCurve& curve, double size) {
  const auto& [largest, last] = *curve.points.rbegin();
  const double growth = size / static_cast<double>(largest);
  double least_growth = 1;
  if (curve.varies()) {
    const auto& [smaller, before] = *std::next(curve.points.rbegin());
    const double slope =
        (1 - before.time_us / last.time_us) / static_cast<double>(largest - smaller);
    least_growth = std::clamp(1 + slope * (size - static_cast<double>(largest)), 1.0, growth);
  }
  const double doubt = 0.1 * std::log2(growth);
  const double guess = is_offload(curve.path) ? std::sqrt(least_growth * growth) : growth;
  const double low_us = last.low_us * least_growth / std::exp2(doubt);
  const double high_us = last.high_us * growth * std::exp2(doubt);
  return size_estimate(curve, {last.time_us * guess, low_us, high_us}, Source::extrapolated, doubt);
}

}  // namespace

SizeEstimate SizeCurve::at(double size) const {
  const auto above = points.lower_bound(static_cast<std::int64_t>(std::ceil(size)));
  if (above == points.end()) return above_range(*this, size);
  const auto larger = static_cast<double>(above->first);
  if (larger == size) return size_estimate(*this, above->second, Source::measured);
  if (above == points.begin()) return below_range(*this, size);
  const auto smaller = static_cast<double>(std::prev(above)->first);
  const Timing& low = std::prev(above)->second;
  const Timing& high = above->second;
  const double share = (size - smaller) / (larger - smaller);
  // A device fills in steps, so the time may lie well off the line.
  const double slack =
      1 + share * (1 - share) * std::min(std::abs(std::log(high.time_us / low.time_us)), 0.7);
  const Timing between{std::lerp(low.time_us, high.time_us, share),
                       std::lerp(low.low_us, high.low_us, share) / slack,
                       std::lerp(low.high_us, high.high_us, share) * slack};
  return size_estimate(*this, between, Source::model);
}

std::optional<PathTime> fastest_at(const std::vector<SizeCurve>& curves, bool offload,
                                   double size) {
  const auto times =
      transformed(curves, [&](const SizeCurve& curve) { return curve.at(size).time; });
  return side_leader(times, offload);
}

}  // namespace breakeven
