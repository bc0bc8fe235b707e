// How well the model predicts shapes that it never saw.
#pragma once

#include "breakeven/advice.h"

namespace breakeven {

struct HeldOut {
  Case id;
  double measured_us = 0;
  /// By a fit without any case of this shape, or of this network.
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

/// What following a verdict costs beside the fastest measured path, as fractions.
struct Regret {
  int questions = 0;
  double mean = 0;
  /// The most that a verdict of `cpu` or `offload` loses to the other side.
  double worst_confident = 0;
};

struct NetworkValidation {
  std::vector<std::string> names;
  std::vector<HeldOut> held_out;
  Regret answer;
};

/// A user's workloads are held out together, and predicted from the calibration networks. For a
/// format without any, each of those is held out in turn. Empty where no network can be predicted.
std::optional<NetworkValidation> validate_networks(const Results& results);

/// The figures of `Validation`, for one weight format.
struct FormatAccuracy {
  const WeightFormat* format = nullptr;
  Accuracy shapes;
  double regret = 0;
  /// Those that are mostly of it; `cases` is 0 where none was held out.
  Accuracy networks;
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
  std::optional<NetworkValidation> networks;
  /// Each of which a shape was held out.
  std::vector<FormatAccuracy> formats;

  /// Where the machine was too noisy, or the model misses by too much in one of these formats (by
  /// default, in any).
  [[nodiscard]] std::vector<std::string> warnings(
      const std::vector<const WeightFormat*>& of = {}) const;
};

/// Throws InputError where there are too few shapes to hold any out.
Validation validate(const Results& results);

Accuracy accuracy_of(const std::vector<HeldOut>& cases);
std::map<std::string, Accuracy> accuracy_by_path(const Validation& validation);

}  // namespace breakeven
