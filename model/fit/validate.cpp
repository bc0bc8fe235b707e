#include "model/fit/validate.h"

#include <algorithm>
#include <numeric>

#include "cases/lpcnet.h"
#include "model/fit/fit.h"
#include "model/predict/network.h"
#include "support/require.h"
#include "support/statistics.h"
#include "support/words.h"

namespace breakeven {
namespace {

constexpr std::size_t fold_count = 8;
constexpr double noisy_above = 0.1;
constexpr double median_error_limit = 0.15;

using Fold = std::set<Shape>;

// All batches of a matrix leave together, so that none is predicted from its own neighbour.
Shape matrix_of(const Case& id) { return id.shape->with_batch(1); }

// LPCNet's shapes, then the others, dealt out in order of format and size.
std::vector<Fold> make_folds(const Results& results) {
  const std::vector<Shape> lpcnet = lpcnet_shapes();
  std::vector<Fold> folds(1 + fold_count);
  std::set<std::tuple<const WeightFormat*, bool, std::int64_t, Shape>> others;
  const auto add_other = [&](const Shape& shape) {
    others.emplace(&shape.format(), shape.is_sparse(), shape.nonzeros(), shape);
  };
  for (const Measurement& measurement : results.measurements) {
    if (!is_hot_product(measurement.id)) continue;
    const Shape shape = matrix_of(measurement.id);
    if (std::ranges::count(lpcnet, shape) > 0) {
      folds[0].insert(shape);
    } else {
      add_other(shape);
    }
  }
  // Without a sweep, LPCNet's shapes can only be predicted from each other.
  const auto is_float32 = [](const auto& item) { return std::get<Shape>(item).is_float32(); };
  if (std::ranges::count_if(others, is_float32) < min_shapes_to_fit) {
    std::ranges::for_each(folds[0], add_other);
    folds[0].clear();
  }
  std::size_t next = 0;
  for (const auto& item : others) folds[1 + next++ % fold_count].insert(std::get<Shape>(item));
  return folds;
}

using ShapeCases = std::vector<const Measurement*>;
using Regrets = std::map<const WeightFormat*, std::vector<double>>;

// For the default question, among the paths that were measured on the shape.
void add_regret(Regrets& regrets, const Profile& profile, const Shape& shape,
                const ShapeCases& cases) {
  Usage usage;
  std::map<std::string_view, double> times_us;
  double fastest_us = HUGE_VAL;
  for (const Measurement* measurement : cases) {
    const Case& id = measurement->id;
    if (id.weights != Weights::once || id.io != Io::staged) continue;
    usage.paths.push_back(id.path);
    times_us[id.path] = measurement->median_us();
    fastest_us = std::min(fastest_us, measurement->median_us());
  }
  const auto advised = times_us.find(Chooser(profile, usage).choose(shape).path);
  if (advised != times_us.end())
    regrets[&shape.format()].push_back(advised->second / fastest_us - 1);
}

void hold_out(Validation& validation, Regrets& regrets, const Results& results, const Fold& fold) {
  Results rest{.machine = results.machine, .traits = results.traits};
  rest.machine.device_type.clear();  // the regret is about times, whatever the device is
  std::map<Shape, ShapeCases> hidden;
  for (const Measurement& measurement : results.measurements) {
    if (measurement.id.operation == Operation::network) continue;
    if (!measurement.id.shape || !fold.contains(matrix_of(measurement.id))) {
      rest.measurements.push_back({measurement.id, measurement.times_us});
    } else if (is_hot_product(measurement.id)) {
      hidden[*measurement.id.shape].push_back(&measurement);
    }
  }
  std::optional<Profile> profile;
  try {
    profile = fit_profile(rest);
  } catch (const InputError&) {
    return;  // Too few shapes are left.
  }
  const PathSelector once(*profile, {.in_place = true});
  const PathSelector each_call(*profile, {.reuse = 1, .in_place = true});
  for (const auto& [shape, cases] : hidden) {
    for (const Measurement* measurement : cases) {
      const Case& id = measurement->id;
      if (const auto time =
              (id.weights == Weights::once ? once : each_call).time(shape, id.path, id.io))
        validation.held_out.push_back({id, measurement->median_us(), *time});
    }
    add_regret(regrets, *profile, shape, cases);
  }
}

double mean_regret(const std::vector<double>& regrets) {
  return std::accumulate(regrets.begin(), regrets.end(), 0.0) /
         std::max(static_cast<double>(regrets.size()), 1.0);
}

Accuracy accuracy_in(std::vector<HeldOut> cases, const WeightFormat& format) {
  std::erase_if(cases, [&](const HeldOut& held) { return &main_format(held.id) != &format; });
  return accuracy_of(cases);
}

std::optional<double> typical_noise(const Results& results) {
  std::vector<double> deviations;
  for (const Measurement& measurement : results.measurements) {
    if (measurement.times_us.size() < 2) continue;
    const double range_us =
        quantile(measurement.times_us, 0.75) - quantile(measurement.times_us, 0.25);
    deviations.push_back(range_us / measurement.median_us());
  }
  if (deviations.empty()) return {};
  return median(deviations);
}

}  // namespace

Accuracy accuracy_of(const std::vector<HeldOut>& cases) {
  if (cases.empty()) return {};
  std::vector<double> errors;
  double covered = 0;
  for (const auto& [id, measured_us, predicted] : cases) {
    errors.push_back(std::abs(predicted.time_us / measured_us - 1));
    if (predicted.low_us <= measured_us && measured_us <= predicted.high_us) ++covered;
  }
  return {static_cast<int>(cases.size()), median(errors), quantile(errors, 0.9),
          covered / static_cast<double>(cases.size())};
}

std::map<std::string, Accuracy> accuracy_by_path(const Validation& validation) {
  std::map<std::string, std::vector<HeldOut>> cases;
  for (const HeldOut& held : validation.held_out) cases[held.id.path].push_back(held);
  std::map<std::string, Accuracy> accuracies;
  for (const auto& [path, own] : cases) accuracies[path] = accuracy_of(own);
  return accuracies;
}

Validation validate(const Results& results) {
  Validation validation;
  Regrets by_format;
  const std::vector<Fold> folds = make_folds(results);
  for (const Fold& fold : folds) {
    if (!fold.empty()) hold_out(validation, by_format, results, fold);
    if (&fold == &folds.front()) validation.lpcnet = accuracy_of(validation.held_out);
  }
  require(!validation.held_out.empty(),
          "too few cases to validate: a CPU path needs at least {} shapes, so that one can be held "
          "out; measure with 'breakeven run' or 'bench --sweep'",
          min_shapes_to_fit + 1);
  validation.all = accuracy_of(validation.held_out);
  const auto products =
      std::ranges::count_if(results.measurements, is_hot_product, &Measurement::id);
  validation.unpredicted = static_cast<int>(products) - validation.all.cases;
  validation.networks = validate_networks(results);
  std::vector<double> regrets;
  for (const WeightFormat& format : weight_formats()) {
    const Accuracy shapes = accuracy_in(validation.held_out, format);
    if (shapes.cases == 0) continue;
    const std::vector<double>& own = by_format[&format];
    regrets.insert(regrets.end(), own.begin(), own.end());
    validation.formats.push_back(
        {&format, shapes, mean_regret(own),
         validation.networks ? accuracy_in(validation.networks->held_out, format) : Accuracy{}});
  }
  validation.regret = mean_regret(regrets);
  validation.noise = typical_noise(results);
  return validation;
}

std::vector<std::string> Validation::warnings(const std::vector<const WeightFormat*>& of) const {
  std::vector<std::string> sentences;
  if (noise > noisy_above) {
    sentences.push_back(
        fmt::format("The machine was too noisy to trust: repetitions of a case typically differ by "
                    "{}. Close other programs and measure again.",
                    percent_text(*noise)));
  }
  for (const FormatAccuracy& each : formats) {
    if (each.shapes.median_error <= median_error_limit ||
        (!of.empty() && std::ranges::count(of, each.format) == 0))
      continue;
    sentences.push_back(
        fmt::format("Predicted {} times are typically off by {}. Go by their intervals, or make a "
                    "full run on a quiet machine.",
                    each.format->name, percent_text(each.shapes.median_error)));
  }
  return sentences;
}

}  // namespace breakeven
