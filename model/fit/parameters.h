// The fitted laws in units that a person can check against a data sheet.
#pragma once

#include "model/fit/regression.h"

namespace breakeven {

/// Billions a second; empty where the data shows no such cost.
std::optional<double> rate_of(double us_each);

/// For vectors of 1 MiB. `term` is `breakeven_input_bytes` or `breakeven_output_bytes`.
std::optional<double> vector_gb_per_s(const Curve& curve, int term);

/// By the size of the weights from which each rate holds: a cache that they outgrow.
std::map<double, double> weight_gb_per_s(const Curve& curve);

/// Each `transfer_line` that there is.
std::map<std::pair<std::string, Direction>, Line> transfer_lines(const ProfileData& data);

}  // namespace breakeven
