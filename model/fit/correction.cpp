#include "model/fit/correction.h"

#include <algorithm>

#include "support/lists.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

// For each anchor, the doublings that bound 90% of the held-out errors near it.
std::vector<float> spreads_of(const std::vector<PlacedShape>& anchors,
                              const std::vector<Observation>& observations,
                              std::vector<double> misses, double spent) {
  constexpr double prior_count = 2;
  const auto count = static_cast<double>(misses.size());
  for (double& miss : misses) miss = std::abs(miss);
  const double cap = 6 * median(misses) + 0.01;  // one outlier must not widen all its neighbours
  std::vector<double> sums(anchors.size());
  std::vector<double> counts(anchors.size());
  double mean = 1e-3;
  for (std::size_t i = 0; i < misses.size(); ++i) {
    sums[observations[i].anchor] += std::min(misses[i], cap);
    counts[observations[i].anchor] += 1;
    mean += std::min(misses[i], cap) / count;
  }
  // The mean miss around each anchor, from the other anchors, drawn towards the mean of all.
  std::vector<double> local(anchors.size(), prior_count * mean);
  for (std::size_t i = 0; i < anchors.size(); ++i) {
    double near = prior_count;
    for (std::size_t j = 0; j < anchors.size(); ++j) {
      const double weight = j == i ? 0 : anchors[i].likeness.at(j) * anchors[i].likeness.at(j);
      local[i] += weight * sums[j];
      near += weight * counts[j];
    }
    local[i] /= near;
  }
  for (std::size_t i = 0; i < misses.size(); ++i) misses[i] /= local[observations[i].anchor];

  // The law did see the held-out points, and so flatters itself by the terms that it spent.
  const double factor = quantile(misses, 0.9) * count / std::max(count - spent, count / 2);
  const double ignorance = std::hypot(1.2 / count, 0.02);
  for (double& miss : local) miss = std::min(std::hypot(factor * miss, ignorance), 8.0);
  return {local.begin(), local.end()};
}

}  // namespace

Anchors choose_anchors(const std::vector<Shape>& shapes) {
  if (shapes.size() <= breakeven_max_anchors) return Anchors(shapes);
  const std::vector<Features> all(shapes.begin(), shapes.end());
  // Each next anchor is the shape that lies furthest from all before it.
  std::vector<float> distances(shapes.size(), HUGE_VALF);
  std::vector<Shape> chosen;
  while (chosen.size() < breakeven_max_anchors) {
    const auto next = std::ranges::max_element(distances) - distances.begin();
    chosen.push_back(shapes[next]);
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      float squares = 0;
      for (int axis = 0; axis < breakeven_axes; ++axis) {
        const float step = all[i].place[axis] - all[next].place[axis];
        squares += step * step;
      }
      distances[i] = std::min(distances[i], squares);
    }
  }
  return Anchors(chosen);
}

std::vector<double> fit_correction(Curve& curve, const Anchors& anchors,
                                   const std::vector<Observation>& observations,
                                   double parameters) {
  const auto placed =
      transformed(anchors.shapes, [&](const Shape& shape) { return PlacedShape(shape, anchors); });
  std::vector<double> errors = errors_of(curve.law, observations);
  // Shapes that share an anchor count as one point, which keeps the cost linear in the cases.
  std::map<int, std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < errors.size(); ++i) groups[observations[i].anchor].push_back(i);
  std::vector<double> matrix;
  std::vector<double> medians;
  std::vector<double> trusts;
  for (const auto& [anchor, members] : groups) {
    for (const auto& other : groups) matrix.push_back(placed[anchor].likeness.at(other.first));
    trusts.push_back(0);
    for (const std::size_t i : members) trusts.back() += observations[i].trust;
    medians.push_back(median(transformed(members, [&](std::size_t i) { return errors[i]; })));
  }
  const Smoothing smoothing = smooth_errors(matrix, medians, trusts);

  curve.pulls.assign(anchors.count(), 0);
  for (std::size_t point = 0; const auto& [anchor, members] : groups) {
    curve.pulls[anchor] = static_cast<float>(smoothing.pulls[point]);
    for (const std::size_t i : members) errors[i] -= smoothing.held_out[point];
    ++point;
  }
  curve.spreads = spreads_of(placed, observations, errors, parameters);
  curve.spreads.resize(anchors.count());
  return errors;
}

}  // namespace breakeven
