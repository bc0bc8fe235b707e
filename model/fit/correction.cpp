#include "model/fit/correction.h"

#include <algorithm>
#include <limits>

#include "model/fit/regression.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

// The held-out misses at one anchor.
struct Misses {
  double sum = 0;
  double count = 0;
};

// The mean miss around an anchor, from the other anchors, drawn towards the mean of all.
double local_miss(const Anchors::Likeness& likeness, const std::vector<Misses>& misses,
                  std::size_t anchor, double mean) {
  constexpr double prior_count = 2;
  Misses near{prior_count * mean, prior_count};
  for (std::size_t j = 0; j < misses.size(); ++j) {
    if (j == anchor) continue;
    const double weight = likeness.at(j) * likeness.at(j);
    near.sum += weight * misses[j].sum;
    near.count += weight * misses[j].count;
  }
  return near.sum / near.count;
}

void fit_spreads(Curve& curve, const std::vector<Anchors::Likeness>& likeness,
                 const std::vector<Residual>& residuals, const std::vector<double>& held_out,
                 double spent) {
  const auto count = static_cast<double>(residuals.size());
  std::vector<double> sizes(held_out.size());
  std::transform(held_out.begin(), held_out.end(), sizes.begin(),
                 [](double miss) { return std::abs(miss); });
  const double cap = 6 * median(sizes) + 0.01;  // one outlier must not widen all its neighbours
  std::vector<Misses> misses(likeness.size());
  double mean = 1e-3;
  for (std::size_t i = 0; i < residuals.size(); ++i) {
    misses[residuals[i].anchor].sum += std::min(sizes[i], cap);
    misses[residuals[i].anchor].count += 1;
    mean += std::min(sizes[i], cap) / count;
  }
  std::vector<double> local;
  local.reserve(likeness.size());
  for (std::size_t j = 0; j < likeness.size(); ++j) {
    local.push_back(local_miss(likeness[j], misses, j, mean));
  }
  for (std::size_t i = 0; i < residuals.size(); ++i) sizes[i] /= local[residuals[i].anchor];

  // The law did see the held-out points, and so flatters itself by the terms that it spent.
  const double factor = quantile(sizes, 0.9) * count / std::max(count - spent, count / 2);
  const double ignorance = std::hypot(1.2 / count, 0.02);
  for (std::size_t j = 0; j < local.size(); ++j) {
    curve.spreads[j] = static_cast<float>(std::min(std::hypot(factor * local[j], ignorance), 8.0));
  }
}

}  // namespace

Anchors choose_anchors(const std::vector<Shape>& shapes) {
  if (shapes.size() <= breakeven_max_anchors) return Anchors(shapes);
  std::vector<Place> places;
  places.reserve(shapes.size());
  for (const Shape& shape : shapes) places.push_back(Features(shape).place);
  // Each next anchor is the shape that lies furthest from all before it.
  std::vector<float> distances(shapes.size(), std::numeric_limits<float>::infinity());
  std::vector<Shape> chosen;
  while (chosen.size() < breakeven_max_anchors) {
    const auto next = std::max_element(distances.begin(), distances.end()) - distances.begin();
    chosen.push_back(shapes[next]);
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      float squares = 0;
      for (int axis = 0; axis < breakeven_axes; ++axis) {
        const float step = places[i][axis] - places[next][axis];
        squares += step * step;
      }
      distances[i] = std::min(distances[i], squares);
    }
  }
  return Anchors(chosen);
}

int nearest_anchor(const Anchors& anchors, const Place& place) {
  Anchors::Likeness likeness;
  anchors.liken(place, likeness);
  const auto* end = likeness.cbegin() + anchors.shapes().size();
  return static_cast<int>(std::max_element(likeness.cbegin(), end) - likeness.cbegin());
}

std::vector<double> fit_correction(Curve& curve, const Anchors& anchors,
                                   const std::vector<Residual>& residuals, double parameters) {
  std::vector<Anchors::Likeness> likeness(anchors.shapes().size());
  for (std::size_t j = 0; j < likeness.size(); ++j) {
    anchors.liken(Features(anchors.shapes()[j]).place, likeness[j]);
  }
  // Shapes that share an anchor count as one point, which keeps the cost linear in the cases.
  struct Group {
    std::vector<double> errors;
    double trust = 0;
  };
  std::map<int, Group> groups;
  for (const Residual& residual : residuals) {
    groups[residual.anchor].errors.push_back(residual.error);
    groups[residual.anchor].trust += residual.trust;
  }
  std::vector<int> used;
  std::vector<double> errors;
  std::vector<double> trusts;
  for (const auto& [anchor, group] : groups) {
    used.push_back(anchor);
    errors.push_back(median(group.errors));
    trusts.push_back(group.trust);
  }
  std::vector<double> matrix;
  for (const int i : used) {
    for (const int j : used) matrix.push_back(likeness[i].at(j));
  }
  const Smoothing smoothing = smooth_errors(matrix, errors, trusts);

  curve.pulls.assign(anchors.count(), 0);
  curve.spreads.assign(anchors.count(), 0);
  std::vector<double> expected(likeness.size());
  for (std::size_t i = 0; i < used.size(); ++i) {
    curve.pulls[used[i]] = static_cast<float>(smoothing.pulls[i]);
    expected[used[i]] = smoothing.held_out[i];
  }
  std::vector<double> held_out;
  held_out.reserve(residuals.size());
  for (const Residual& residual : residuals) {
    held_out.push_back(residual.error - expected[residual.anchor]);
  }
  fit_spreads(curve, likeness, residuals, held_out, parameters);
  return held_out;
}

}  // namespace breakeven
