#include "model/fit/parameters.h"

namespace breakeven {

std::optional<double> rate_of(double us_each) {
  return us_each > 0 ? std::optional(1e-3 / us_each) : std::nullopt;
}

std::optional<double> vector_gb_per_s(const Curve& curve, int term) {
  constexpr int bytes = 1 << 20;
  const Features vectors(Shape::dense(bytes / sizeof(float) - 1, 1));
  double spilled_us = 0;  // What the caches that such a vector outgrows add.
  for (int cache = breakeven_io_past; cache < breakeven_products_until; ++cache)
    spilled_us += curve.law.at(cache) * vectors.terms.at(cache);
  return rate_of(curve.law.at(term) + spilled_us / bytes);
}

// Work below a `products_until` knee costs extra, so rates can rise with size as well as fall.
std::map<double, double> weight_gb_per_s(const Curve& curve) {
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
  std::map<double, double> levels;
  double us_per_byte = 0;
  for (const auto& [bytes, change] : changes) {
    us_per_byte += change;
    if (us_per_byte > 1e-10) levels[bytes] = *rate_of(us_per_byte);
  }
  return levels;
}

std::map<std::pair<std::string, Direction>, Line> transfer_lines(const ProfileData& data) {
  std::map<std::pair<std::string, Direction>, Line> lines;
  for (const auto& [id, timing] : data.cases) {
    if (id.operation != Operation::transfer || lines.contains({id.path, id.direction})) continue;
    if (const auto line = transfer_line(data, id.path, id.direction))
      lines[{id.path, id.direction}] = *line;
  }
  return lines;
}

}  // namespace breakeven
