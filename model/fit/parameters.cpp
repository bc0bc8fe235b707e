#include "model/fit/parameters.h"

#include <set>

#include "model/fit/regression.h"
#include "model/predict/profile_data.h"

namespace breakeven {
namespace {

// Billions a second.
std::optional<double> rate_of(double us_each) {
  return us_each > 0 ? std::optional(1e-3 / us_each) : std::nullopt;
}

// What caches that a 1 MiB vector outgrows add to each of its bytes.
double spilled_io_us_per_byte(const Terms& law) {
  constexpr int bytes = 1 << 20;
  const Features vectors(Shape::dense(bytes / sizeof(float) - 1, 1));
  double time_us = 0;
  for (int term = breakeven_io_past; term < breakeven_products_until; ++term) {
    time_us += law.at(term) * vectors.terms.at(term);
  }
  return time_us / bytes;
}

// Work below a `products_until` knee costs extra, so rates can rise with size as well as fall.
std::vector<Level> weight_levels(const Curve& curve) {
  const Terms& law = curve.law;
  const double bytes_each = curve.key.format->bytes;
  std::map<double, double> changes{{0, law[breakeven_weight_bytes]}};
  for (int term = breakeven_weights_past; term < breakeven_io_past; ++term) {
    if (law.at(term) > 0) changes[knee_of(term)] += law.at(term);
  }
  for (int term = breakeven_products_until; term < breakeven_terms; ++term) {
    if (law.at(term) == 0) continue;
    changes[0] += law.at(term) / bytes_each;
    changes[knee_of(term) * bytes_each] -= law.at(term) / bytes_each;
  }
  std::vector<Level> levels;
  double us_per_byte = 0;
  for (const auto& [bytes, change] : changes) {
    us_per_byte += change;
    if (us_per_byte > 1e-10) levels.push_back({bytes, *rate_of(us_per_byte)});
  }
  return levels;
}

LawParameters parameters_of(const ProfileData& data, const Curve& curve) {
  const CurveKey& key = curve.key;
  LawParameters found{key.path, key.sparse, key.io, curve.shapes, curve.fitted};
  found.format = key.format;
  if (!curve.fitted) return found;
  const Terms& law = curve.law;
  const double large_io = spilled_io_us_per_byte(law);
  found.fixed_us = law[breakeven_fixed];
  found.input_gb_per_s = rate_of(law[breakeven_input_bytes] + large_io);
  found.output_gb_per_s = rate_of(law[breakeven_output_bytes] + large_io);
  found.weight_levels = weight_levels(curve);
  if (curve.varies(breakeven_batch)) {
    found.batch_gflops = rate_of(law[breakeven_further_products] / 2);
  }
  const Curve* each_call = data.find(key.but(&CurveKey::weights, Weights::each_call));
  if (each_call != nullptr && each_call->fitted) {
    found.handover_us = each_call->law[breakeven_fixed];
    const std::vector<Level> levels = weight_levels(*each_call);
    if (!levels.empty()) found.handover_gb_per_s = levels.back().gb_per_s;
  }
  return found;
}

}  // namespace

std::vector<LawParameters> law_parameters(const Profile& profile) {
  std::vector<LawParameters> all;
  for (const Curve& curve : profile.data().curves) {
    if (curve.key.weights == Weights::once) all.push_back(parameters_of(profile.data(), curve));
  }
  return all;
}

std::vector<TransferParameters> transfer_parameters(const Profile& profile) {
  std::set<std::pair<std::string, Direction>> measured;
  for (const auto& [id, timing] : profile.data().cases) {
    if (id.operation == Operation::transfer) measured.emplace(id.path, id.direction);
  }
  std::vector<TransferParameters> all;
  for (const auto& [path, direction] : measured) {
    const auto probes = profile.data().probes(Operation::transfer, path, direction);
    if (probes.size() < 2) continue;
    const Line line = fit_line(probes);
    all.push_back({path, direction, line.latency_us, rate_of(line.us_per_byte)});
  }
  return all;
}

}  // namespace breakeven
