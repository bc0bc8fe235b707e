// Bending a fitted law towards nearby measurements, and saying how far off it may still be.
#pragma once

#include "model/fit/regression.h"

namespace breakeven {

/// All of the shapes, or as many as may be anchors, spread evenly over them.
Anchors choose_anchors(const std::vector<Shape>& shapes);

/// Sets the curve's pulls and spreads. Returns each observation's error after a correction that did
/// not see it. `parameters` are those that the law spent on them.
std::vector<double> fit_correction(Curve& curve, const Anchors& anchors,
                                   const std::vector<Observation>& observations, double parameters);

}  // namespace breakeven
