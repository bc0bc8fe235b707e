// The two least-squares problems of the fit. Errors are in doublings: log2(measured / predicted).
#pragma once

#include "model/predict/profile_data.h"

namespace breakeven {

struct Observation {
  Terms terms{};
  /// The part of the time that is already explained.
  double base_us = 0;
  double time_us = 0;
  /// Its say in the fit, at most 1.
  double trust = 1;
  /// Of a single product: the anchor that is most like its shape.
  int anchor = 0;
};

std::vector<double> errors_of(const Terms& law, const std::vector<Observation>& observations);

/// Non-negative coefficients under a Huber loss on the relative error. The terms past
/// `breakeven_further_products` get one only where the data clearly shows them.
Terms fit_law(const std::vector<Observation>& observations);

struct Line {
  double latency_us = 0;
  double us_per_byte = 0;
};

/// The same fit for a straight line through a memory mode's transfers; empty without two sizes. The
/// latency includes the launch of a kernel that uses the bytes.
std::optional<Line> transfer_line(const ProfileData& data, const std::string& path,
                                  Direction direction);

struct Smoothing {
  /// The correction at a place is the sum of each point's pull times its likeness to the place.
  std::vector<double> pulls;
  /// The correction at each point from the other points alone.
  std::vector<double> held_out;
};

/// Kernel ridge regression of `errors`, at the noise level that predicts held-out points best.
/// `likeness` is their square matrix, and `trusts` holds the summed trust of the measurements that
/// each stands for.
Smoothing smooth_errors(const std::vector<double>& likeness, const std::vector<double>& errors,
                        const std::vector<double>& trusts,
                        std::initializer_list<double> noise_levels = {10, 2, 0.4, 0.1, 0.02});

}  // namespace breakeven
