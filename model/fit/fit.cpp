#include "model/fit/fit.h"

#include <algorithm>

#include "model/fit/adaptation.h"
#include "model/fit/correction.h"
#include "support/require.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

/// With fewer shapes, a curve scales the law of a richer relative rather than fit its own.
constexpr int min_shapes_for_own_law = 8;
/// Doublings that bound 90%: of a time that was measured once, and the least for any time.
constexpr double unrepeated_spread = 0.14;
constexpr double least_spread = 0.03;
constexpr double normal_90 = 1.645;

std::vector<double> log_times(const Measurement& measurement) {
  std::vector<double> logs = measurement.times_us;
  for (double& value : logs) value = std::log2(value);
  return logs;
}

// Six digits are more than a clock gives, and keep the profile's file small.
double six_digits(double value) { return significant(value, 6); }

Timing timing_of(const Measurement& measurement, double usual_spread) {
  std::vector<double> deviations = log_times(measurement);
  const double middle = median(deviations);
  for (double& value : deviations) value = std::abs(value - middle);
  const double own_spread = normal_90 * 1.4826 * median(deviations);
  const double factor =
      std::exp2(std::min(std::max({own_spread, usual_spread, least_spread}), 0.9));
  const double time_us = six_digits(std::clamp(measurement.median_us(), min_time_us, max_time_us));
  Timing timing{time_us, six_digits(time_us / factor), six_digits(time_us * factor)};
  for (const auto& [name, value] : measurement.counters) {
    const double us = value > 0 ? six_digits(std::min(value, max_time_us)) : 0;
    if (name == "p50_us") timing.p50_us = us;
    if (name == "p99_us") timing.p99_us = us;
    if (name == "host_cpu_us") timing.host_cpu_us = us;
  }
  if (measurement.id.streams > 0 && timing.p99_us == 0)
    timing.p99_us = std::min(std::ranges::max(measurement.times_us), max_time_us);
  return timing;
}

// A neighbour on the machine only ever slows a case down, so a median well above the case's faster
// repetitions was probably disturbed.
double trust_in(const Measurement& measurement) {
  const double excess = std::log2(measurement.median_us() / quantile(measurement.times_us, 0.2));
  const double doubt = std::min(excess / 0.25, 10.0);
  return 1 / (1 + doubt * doubt);
}

struct Sample {
  Shape shape;
  Timing* timing;
  bool repeated = true;
  double trust = 1;
};

class CurveFitter {
 public:
  CurveFitter(const ProfileData& data, Curve& curve, const std::vector<Sample>& samples)
      : data_(data), curve_(curve), samples_(samples), base_(data.base_of(curve)) {}

  void fit() {
    const Curve* relative = richer_relative();
    if (relative == nullptr && curve_.shapes < min_shapes_to_fit) return;
    const Anchors& anchors = data_.anchors.at(curve_.key.family());
    for (const Sample& sample : samples_) {
      const PlacedShape shape(sample.shape, anchors);
      const auto* nearest =
          std::max_element(shape.likeness.data(), shape.likeness.data() + shape.count);
      observations_.push_back({shape.terms, base_ != nullptr ? base_->predict(shape, 0).time_us : 0,
                               sample.timing->time_us, sample.trust,
                               static_cast<int>(nearest - shape.likeness.data())});
    }
    const double parameters = set_law(relative);
    doubt_lone_outliers(fit_correction(curve_, anchors, observations_, parameters));
    curve_.fitted = true;
  }

 private:
  // Returns the parameters that it spent.
  double set_law(const Curve* relative) {
    relative != nullptr ? borrow_law(*relative) : fit_own_law();
    std::optional<SpentLaw> adapted;
    if (const Curve* twin = richer_float32_twin()) {
      adapted = adapt_law(
          {twin->law, twin->key.format, curve_.key.format, is_offload(curve_.key.path)},
          relative != nullptr ? SpentLaw{curve_.law, 1} : chosen_law(curve_.law), observations_);
      curve_.law = adapted->law;
    }
    if (relative == nullptr && base_ == nullptr && curve_.high[breakeven_batch] == 0)
      assume_batches();
    const auto terms = std::ranges::count_if(curve_.law, [](float value) { return value > 0; });
    return adapted ? adapted->parameters : static_cast<double>(terms);
  }

  [[nodiscard]] bool has_same_form(const Curve* other) const {
    return other != nullptr && other->fitted &&
           (data_.base_of(*other) == nullptr) == (base_ == nullptr);
  }

  // It lends only to a curve with enough shapes to show its own format's speed.
  [[nodiscard]] const Curve* richer_float32_twin() const {
    const Curve* twin = data_.find(curve_.key.but(&CurveKey::format, &float32_format()));
    const bool lends = has_same_form(twin) && curve_.shapes >= min_shapes_to_fit &&
                       twin->shapes >= std::max(curve_.shapes, min_shapes_for_own_law);
    return lends ? twin : nullptr;
  }

  // The same path and format, staged rather than in place, or else dense rather than sparse.
  [[nodiscard]] const Curve* richer_relative() const {
    if (curve_.shapes >= min_shapes_for_own_law) return nullptr;
    const CurveKey& key = curve_.key;
    for (const CurveKey& other :
         {key.but(&CurveKey::io, Io::staged), key.but(&CurveKey::sparse, false)}) {
      const Curve* found = data_.find(other);
      if (has_same_form(found) &&
          (found->shapes > curve_.shapes || curve_.shapes < min_shapes_to_fit)) {
        return found;
      }
    }
    return nullptr;
  }

  // A sparse offload moves the same vectors as its dense sibling, and has too few shapes of its own
  // to tell their cost from the kernel's.
  void fit_own_law() {
    const CurveKey& key = curve_.key;
    const Curve* dense = data_.find(key.but(&CurveKey::sparse, false));
    Terms least{};
    if (key.sparse && is_offload(key.path) && base_ == nullptr && dense != nullptr &&
        dense->fitted && dense->shapes > curve_.shapes && dense->varies(breakeven_batch)) {
      for (const int term : {breakeven_input_bytes, breakeven_output_bytes})
        least.at(term) = dense->law.at(term);
    }
    std::vector<Observation> rest = observations_;
    for (Observation& seen : rest)
      seen.base_us += breakeven_dot(least.data(), seen.terms.data(), breakeven_terms);
    std::ranges::transform(fit_law(rest), least, curve_.law.begin(), [](double own, double given) {
      return static_cast<float>(std::min(own + given, max_time_us));
    });
  }

  void borrow_law(const Curve& relative) {
    const double factor = std::exp2(median(errors_of(relative.law, observations_)));
    curve_.law = relative.law;
    for (float& value : curve_.law)
      value = static_cast<float>(std::min(value * factor, max_time_us));
  }

  // No batch was measured. Each stream is taken to cost what the first does, and its input and
  // output at least what the `transfer` cases show, which a few small vectors cannot.
  void assume_batches() {
    Terms& law = curve_.law;
    law[breakeven_further_products] = static_cast<float>(
        std::min(1.0 * curve_.key.format->bytes * law[breakeven_weight_bytes], max_time_us));
    if (curve_.key.io == Io::in_place) return;
    for (const auto& [term, direction] : {std::pair{breakeven_input_bytes, Direction::to_device},
                                          std::pair{breakeven_output_bytes, Direction::to_host}}) {
      if (const std::optional<Line> line = transfer_line(data_, curve_.key.path, direction))
        law.at(term) = std::max(law.at(term), static_cast<float>(line->us_per_byte));
    }
  }

  // A time that no repetition confirms, and that is several times what its neighbours suggest,
  // still stands, but its interval reaches down to theirs.
  void doubt_lone_outliers(const std::vector<double>& held_out) {
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      Timing& timing = *samples_[i].timing;
      if (!samples_[i].repeated && held_out[i] > 1.6) timing.low_us /= std::exp2(held_out[i]);
    }
  }

  const ProfileData& data_;
  Curve& curve_;
  const std::vector<Sample>& samples_;
  const Curve* base_;
  std::vector<Observation> observations_;
};

}  // namespace

std::map<Case, Timing> case_timings(const Results& results) {
  // Three repetitions say little of their own spread, so a path's cases pool theirs.
  std::map<std::string, std::vector<double>> ranges;
  for (const Measurement& measurement : results.measurements) {
    if (measurement.times_us.size() < 2) continue;
    const std::vector<double> logs = log_times(measurement);
    ranges[measurement.id.path].push_back(quantile(logs, 0.75) - quantile(logs, 0.25));
  }
  std::map<std::string, double> spreads;
  for (const auto& [path, values] : ranges) spreads[path] = normal_90 * median(values);
  std::map<Case, Timing> timings;
  for (const Measurement& measurement : results.measurements) {
    const double usual = spreads.try_emplace(measurement.id.path, unrepeated_spread).first->second;
    timings[measurement.id] = timing_of(measurement, usual);
  }
  return timings;
}

Profile fit_profile(const Results& results) {
  auto data = std::make_shared<ProfileData>();
  data->machine = results.machine;
  data->unsupported = results.unsupported;
  data->notes = results.notes;
  data->stored_traits = results.traits;
  data->cases = case_timings(results);
  for (const std::string& path : data->paths()) {
    require(path.size() <= max_path_length,
            "the name of the path {:.40}... is over the limit of {} letters", path,
            max_path_length);
  }
  data->index();
  int most = 0;
  for (const Curve& curve : data->curves) {
    const CurveKey& key = curve.key;
    if (!is_offload(key.path) && key.weights == Weights::once && key.io == Io::staged)
      most = std::max(most, curve.shapes);
  }
  require(most >= min_shapes_to_fit,
          "too few cases to fit: a CPU path needs at least {} shapes, and {}; measure with "
          "'breakeven run' or 'bench --sweep'",
          min_shapes_to_fit,
          most == 0 ? "the results have none" : fmt::format("the most that one has is {}", most));
  return fit_cases(data, results.measurements);
}

Profile fit_cases(const std::shared_ptr<ProfileData>& data,
                  const std::vector<Measurement>& measurements) {
  std::map<CurveKey, std::vector<Sample>> samples;
  for (const Measurement& each : measurements) {
    if (!is_hot_product(each.id)) continue;
    samples[CurveKey::of(each.id)].push_back(
        {*each.id.shape, &data->cases.at(each.id), each.times_us.size() >= 3, trust_in(each)});
  }
  for (auto& [id, timing] : data->cases) {
    if (measurements.empty() && is_hot_product(id))
      samples[CurveKey::of(id)].push_back({*id.shape, &timing});
  }
  std::map<Family, std::vector<Shape>> shapes;
  for (const auto& [shape, cases] : data->by_shape) shapes[Family::of(shape)].push_back(shape);
  for (const Family family : Family::all()) data->anchors[family] = choose_anchors(shapes[family]);
  // In the order of their keys, a curve's base, relatives and twin come before it.
  for (Curve& curve : data->curves) CurveFitter(*data, curve, samples.at(curve.key)).fit();
  add_far_slopes(*data);
  data->networks = fit_networks(Profile(data));
  return Profile(data);
}

}  // namespace breakeven
