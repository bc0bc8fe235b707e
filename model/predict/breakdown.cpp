#include "model/predict/breakdown.h"

#include <algorithm>

namespace breakeven {

std::optional<Breakdown> break_down(const Entry& entry, const Shape& shape) {
  const Curve* curve = entry.candidate->once;
  if (curve == nullptr || !curve->fitted) return {};
  const Features features(shape);
  const double input_share =
      static_cast<double>(shape.cols()) / (0.0 + shape.cols() + shape.rows());
  Breakdown parts;
  parts.kernel_us = breakeven_far(curve->far_slopes.data(), features.terms.data());
  for (int term = 0; term < breakeven_terms; ++term) {
    const double time_us = double{curve->law.at(term)} * features.terms.at(term);
    if (term == breakeven_fixed || term == breakeven_batch_setup) {
      parts.fixed_us += time_us;
    } else if (term == breakeven_input_bytes) {
      parts.upload_us += time_us;
    } else if (term == breakeven_output_bytes) {
      parts.download_us += time_us;
    } else if (term >= breakeven_io_past && term < breakeven_products_until) {
      parts.upload_us += input_share * time_us;
      parts.download_us += (1 - input_share) * time_us;
    } else {
      parts.kernel_us += time_us;
    }
  }
  const double law_us = parts.fixed_us + parts.upload_us + parts.kernel_us + parts.download_us;
  if (law_us <= 0) return {};
  const double hot_us = entry.time_us - std::max(entry.added_us, 0.0);
  const double once_us = std::min(entry.once ? entry.once.time_us : law_us, hot_us);
  for (double* part : {&parts.fixed_us, &parts.upload_us, &parts.kernel_us, &parts.download_us})
    *part *= once_us / law_us;
  parts.kernel_us += entry.time_us - hot_us;
  parts.weights_us = hot_us - once_us;
  return parts;
}

std::optional<Breakdown> break_down(const Profile& profile, const Shape& shape, const Usage& usage,
                                    const PathTime& time) {
  const PathSelector selector(profile, usage);
  const std::optional<Entry> entry = selector.entry(shape, time.path, time.io);
  return entry ? break_down(*entry, shape) : std::nullopt;
}

}  // namespace breakeven
