// How well the model predicts shapes that it never saw.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "breakeven/advice.h"
#include "breakeven/results.h"
#include "model/advise/finding.h"

namespace breakeven {

struct HeldOut {
  Case id;
  double measured_us = 0;
  /// By a fit without any case of this shape.
  PathTime predicted;
};

/// Each figure is a fraction.
struct Accuracy {
  int cases = 0;
  double median_error = 0;
  double p90_error = 0;
  /// The share of measurements inside their 90% interval.
  double coverage = 0;
};

struct Validation {
  Accuracy all;
  /// LPCNet's shapes, held out together; `cases` is 0 where that left too little to fit.
  Accuracy lpcnet;
  /// The mean extra time of the advised path over the fastest measured one.
  double regret = 0;
  std::vector<HeldOut> held_out;
  /// Cases whose path had too few other shapes to predict them.
  int unpredicted = 0;
  /// How far a case's repetitions typically lie from their median; empty without repetitions.
  std::optional<double> noise;
  /// The machine was too noisy, or the model misses by too much.
  Findings findings;
};

/// Throws InputError where there are too few shapes to hold any out.
Validation validate(const Results& results);

std::map<std::string, Accuracy> accuracy_by_path(const Validation& validation);

}  // namespace breakeven
