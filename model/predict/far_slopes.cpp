// Holding a law to measured throughput, beyond the shapes that it was fitted to.
#include <algorithm>
#include <numeric>

#include "model/predict/profile_data.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

// Paths that share a device differ by less than this in their kernels' throughput.
constexpr double believable_speed_up = 2;

// The law's µs for each unit of the term, once every cache is outgrown.
double final_slope(const Curve& curve, int term) {
  const double slope = curve.law.at(term);
  if (term != breakeven_weight_bytes) return slope;
  return std::accumulate(curve.law.begin() + breakeven_weights_past,
                         curve.law.begin() + breakeven_io_past, slope);
}

struct Reach {
  double most = 0;
  double least_us_each = HUGE_VAL;
};

void add_slope(ProfileData& data, int term, int from, int slope) {
  std::map<const Curve*, Reach> reaches;
  for (const auto& [shape, measured] : data.by_shape) {
    const double amount = Features(shape).terms.at(term);
    for (const auto& [curve, timing] : measured) {
      Reach& reach = reaches[curve];
      reach.most = std::max(reach.most, amount);
      if (amount > 0) reach.least_us_each = std::min(reach.least_us_each, timing->time_us / amount);
    }
  }
  std::map<const WeightFormat*, std::vector<double>> slopes_by_format;
  for (const Curve& curve : data.curves) {
    const CurveKey plain{.path = curve.key.path, .format = curve.key.format};
    if (curve.key == plain && is_offload(plain.path) && final_slope(curve, term) > 0) {
      slopes_by_format[plain.format].push_back(final_slope(curve, term));
    }
  }
  for (Curve& curve : data.curves) {
    if (!curve.fitted || data.base_of(curve) != nullptr) continue;
    const Reach& reach = reaches[&curve];
    const double own = final_slope(curve, term);
    const std::vector<double>& device_slopes = slopes_by_format[curve.key.format];
    const bool has_kin = is_offload(curve.key.path) && !device_slopes.empty();
    const double usual = has_kin ? median(device_slopes) : reach.least_us_each;
    if (std::isinf(usual) || own * believable_speed_up >= usual) continue;
    curve.far_slopes.at(from) = static_cast<float>(reach.most);
    curve.far_slopes.at(slope) = static_cast<float>(usual - own);
  }
}

}  // namespace

void add_far_slopes(ProfileData& data) {
  add_slope(data, breakeven_weight_bytes, breakeven_far_bytes, breakeven_far_us_per_byte);
  add_slope(data, breakeven_further_products, breakeven_far_products, breakeven_far_us_per_product);
}

}  // namespace breakeven
