// Bending a fitted law towards nearby measurements, and saying how far off it may still be.
#pragma once

#include <vector>

#include "model/predict/profile_data.h"

namespace breakeven {

/// All of the shapes, or as many as may be anchors, spread evenly over them.
Anchors choose_anchors(const std::vector<Shape>& shapes);

struct Residual {
  /// The anchor that is most like the measured shape.
  int anchor = 0;
  /// log2(measured / law).
  double error = 0;
  double trust = 1;
};

int nearest_anchor(const Anchors& anchors, const Place& place);

/// Sets the curve's pulls and spreads. Returns each residual's error after a correction that did
/// not see it. `parameters` are those that the law spent on them.
std::vector<double> fit_correction(Curve& curve, const Anchors& anchors,
                                   const std::vector<Residual>& residuals, double parameters);

}  // namespace breakeven
