#include "model/advise/search.h"

#include <algorithm>
#include <cmath>

namespace breakeven {
namespace {

constexpr double noise_doublings = 0.07;

// Neighbouring values with the same winner.
struct Stretch {
  bool pays;
  double first;
  double last;
  double widest_lead;
};

std::vector<double> values_to_try(const Search& search) {
  std::vector<double> values{search.to};
  const auto steps = static_cast<int>(std::log(search.to / search.from) / std::log(search.step));
  for (int i = 0; i <= steps; ++i) {
    const double value = search.from * std::pow(search.step, i);
    values.push_back(search.whole_numbers ? std::round(value) : value);
  }
  if (std::isfinite(search.asked)) values.push_back(search.asked);
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

std::vector<Stretch> find_stretches(const Search& search) {
  std::vector<Stretch> stretches;
  for (const double value : values_to_try(search)) {
    const std::optional<Lead> lead = search.lead(value);
    if (!lead) continue;
    const bool pays = lead->doublings > 0;
    if (stretches.empty() || stretches.back().pays != pays) {
      stretches.push_back({pays, value, value, 0});
    }
    Stretch& stretch = stretches.back();
    stretch.last = value;
    // The answer for the asked value stands however narrow it is.
    const double size = value == search.asked ? 1 : std::abs(lead->doublings);
    stretch.widest_lead = std::max(stretch.widest_lead, size);
  }
  return stretches;
}

void drop_noise(std::vector<Stretch>& stretches) {
  while (stretches.size() >= 3) {
    const auto weakest = std::min_element(
        stretches.begin() + 1, stretches.end() - 1,
        [](const Stretch& a, const Stretch& b) { return a.widest_lead < b.widest_lead; });
    if (weakest->widest_lead >= noise_doublings) return;
    weakest[-1].last = weakest[1].last;
    weakest[-1].widest_lead = std::max(weakest[-1].widest_lead, weakest[1].widest_lead);
    stretches.erase(weakest, weakest + 2);
  }
}

// The first value of the stretch that follows `before`.
double bisect(const Search& search, const Stretch& before, double high) {
  double low = before.last;
  while (search.whole_numbers ? high - low > 1 : high / low > 1.002) {
    const double middle =
        search.whole_numbers ? std::ceil((low + high) / 2) : std::sqrt(low * high);
    if (middle >= high) break;
    const std::optional<Lead> lead = search.lead(middle);
    (lead && (lead->doublings > 0) != before.pays ? high : low) = middle;
  }
  if (search.whole_numbers) return high;
  const double scale = std::pow(10, 2 - std::floor(std::log10(high)));
  return std::ceil(high * scale) / scale;
}

// Two predicted times are good to about 15% of each other. Is each side ahead by that much, a
// quarter to either side?
bool is_sharp(const Search& search, double crossing) {
  const auto lead_at = [&](double value) {
    value = std::clamp(search.whole_numbers ? std::round(value) : value, search.from, search.to);
    return search.lead(value).value_or(Lead{}).doublings;
  };
  return std::abs(lead_at(crossing * 1.25) - lead_at(crossing / 1.25)) > 2 * std::log2(1.15);
}

}  // namespace

Crossover search_crossover(const Search& search) {
  std::vector<Stretch> stretches = find_stretches(search);
  const std::optional<Lead> asked = search.lead(search.asked);
  const bool pays = asked && asked->doublings > 0;
  if (stretches.empty()) return unmeasured_crossover(search.asked, pays);
  drop_noise(stretches);
  Crossover crossover{.measured = true, .pays_already = pays, .searched_to = stretches.back().last};
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    const double start =
        i == 0 ? stretches[0].first : bisect(search, stretches[i - 1], stretches[i].first);
    if (i > 0) crossover.crossings.push_back(start);
    if (i > 0 && !is_sharp(search, start)) crossover.sharp = false;
    // The next stretch that pays, or failing that the last one before the asked value.
    if (stretches[i].pays && (!crossover.break_even || *crossover.break_even < search.asked)) {
      crossover.break_even = start;
    }
  }
  if (pays && std::isfinite(search.asked)) crossover.break_even = search.asked;
  if (crossover.break_even) {
    const std::optional<Lead> there = search.lead(*crossover.break_even);
    crossover.extrapolated = there && there->extrapolated;
  }
  return crossover;
}

Crossover unmeasured_crossover(double asked, bool pays) {
  Crossover crossover{.pays_already = pays};
  if (pays && std::isfinite(asked)) crossover.break_even = asked;
  return crossover;
}

}  // namespace breakeven
