#include "model/fit/network_law.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "model/fit/adaptation.h"
#include "model/fit/regression.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

// The fit's time grows with the cube of this, and a run has about half as many of a format.
constexpr std::size_t most_network_samples = 300;
// In log2 units: two runs on one machine, minutes apart, differ by about this much.
constexpr double least_network_spread = 0.2;
// In log2 units, for each doubling outside the measured range, and the most in all.
constexpr double network_doubt_rate = 0.15;
constexpr double most_network_doubt = 1;

bool runs_layer_by_layer(const PathTraits& traits) {
  return approach_of(traits) == Approach::cpu || approach_of(traits) == Approach::call_by_call;
}

// How many times as many multiply-adds the threads do as one core. Two threads on one core, or a
// shared power limit, keep that below their number.
double threads_speed_up(const ProfileData& data, const std::string& path) {
  // The first format has the most shapes, and the machine is the same for all.
  const WeightFormat* format = data.formats().front();
  const auto slope = [&](const std::string& of) {
    const Curve* curve = data.find({.path = of, .format = format});
    return curve != nullptr ? double{curve->law[breakeven_further_products]} : 0;
  };
  const double cores = measured_cores(data);
  return slope(path) > 0 ? std::clamp(slope(one_core_path()) / slope(path), 1.0, cores) : cores;
}

// Each core may take its own streams through all layers, and then no vector moves between cores.
void consider_own_streams(NetworkPoint& point, const ProfileData& data, const NetworkLayers& layers,
                          int streams) {
  const double threads = std::min(streams, measured_cores(data));
  const double each = std::ceil(streams / threads);
  const std::optional<PathTime> alone = layers.sum(one_core_path(), each);
  if (!alone) return;
  const double crowding = std::max(1.0, threads / threads_speed_up(data, point.path));
  if (alone->time_us * crowding >= point.base.time_us) return;
  point.base = *alone;
  for (double* time_us : {&point.base.time_us, &point.base.low_us, &point.base.high_us}) {
    *time_us *= crowding;
  }
  point.terms = layers.terms(each);
}

double network_likeness(const NetworkPoint& a, const NetworkPoint& b) {
  constexpr std::array<double, 3> rates = {0.04, 0.06, 0.04};
  // Paths of one kind share their host's caches and glue, but not their kernels.
  constexpr double other_path = 0.6;
  constexpr double other_format = 0.5;
  double distance = 1;
  for (std::size_t axis = 0; axis < rates.size(); ++axis) {
    distance += rates[axis] * (a.place[axis] - b.place[axis]) * (a.place[axis] - b.place[axis]);
  }
  return (a.path == b.path ? 1 : other_path) * (a.main_format == b.main_format ? 1 : other_format) /
         (distance * distance);
}

// In log2 units, from the range of the networks of the point's format.
double distance_outside(const NetworkPoint& point, const std::vector<NetworkSample>& samples) {
  // For a format without any. It makes the interval about a factor of 1.5 each way.
  constexpr double unmeasured = 3.5;
  double outside = 0;
  for (std::size_t axis = 0; axis < point.place.size(); ++axis) {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    for (const NetworkSample& sample : samples) {
      if (sample.point.main_format != point.main_format) continue;
      low = std::min(low, sample.point.place[axis]);
      high = std::max(high, sample.point.place[axis]);
    }
    if (low > high) return unmeasured;
    outside = std::max({outside, point.place[axis] - high, low - point.place[axis]});
  }
  return outside;
}

// The single products of a format on the device, on the path that has the most of them.
const Curve* richest_device_curve(const ProfileData& data, const WeightFormat& format) {
  const Curve* richest = nullptr;
  for (const Curve& curve : data.curves) {
    const CurveKey plain{.path = curve.key.path, .format = &format};
    if (curve.key != plain || !curve.fitted || !data.traits(plain.path).memory_mode) continue;
    if (richest == nullptr || curve.shapes > richest->shapes) richest = &curve;
  }
  return richest;
}

// For a format without networks of its own. Another's law gives only what lies between the kernels.
// A chain's kernels are then like those of single calls; a fused kernel and a peer's are not.
std::optional<Terms> with_own_kernels(Terms law, const ProfileData& data, const PathTraits& traits,
                                      const WeightFormat& format) {
  if (runs_layer_by_layer(traits)) return law;
  const Curve* single = richest_device_curve(data, format);
  if (single == nullptr || traits.fused || traits.peer) return {};
  for (int term = 0; term < breakeven_terms; ++term) {
    if (!is_overhead(term)) law.at(term) = single->law.at(term);
  }
  law[breakeven_weight_bytes] += single->far_slopes[breakeven_far_us_per_byte];
  law[breakeven_further_products] += single->far_slopes[breakeven_far_us_per_product];
  return law;
}

}  // namespace

std::optional<NetworkPoint> network_point(const ProfileData& data, const NetworkLayers& layers,
                                          const Workload& workload, const std::string& path,
                                          int streams) {
  NetworkPoint point;
  point.path = path;
  point.terms = layers.terms(streams);
  point.main_format = &layers.main_format();
  const auto sum_of = [&](int term) {
    float sum = 0;
    for (const auto& [format, terms] : point.terms) sum += terms.at(term);
    return sum;
  };
  // Batches have kernels of their own, so 1 lies further from 2 than 2 from 4.
  point.place = {std::log2(64 + sum_of(breakeven_weight_bytes) / sum_of(breakeven_fixed)),
                 std::log2(streams) + (streams > 1 ? 1 : 0),
                 std::log2(64 + workload.weight_bytes())};
  const PathTraits traits = data.traits(path);
  if (!runs_layer_by_layer(traits)) {
    const Timing* launch =
        data.timing({.operation = Operation::launch, .path = plain_offload_path()});
    if (launch != nullptr) point.base.time_us = launch->time_us;
    // Only the ends cross the bus. The other vectors move within the device.
    for (auto& [format, terms] : point.terms) {
      terms[breakeven_output_bytes] += std::exchange(terms[breakeven_input_bytes], 0.0F);
      std::fill(terms.begin() + breakeven_io_past, terms.begin() + breakeven_products_until, 0.0F);
      terms[breakeven_further_streams] = terms[breakeven_unaligned_bytes] = 0;
    }
    point.terms[point.main_format][breakeven_input_bytes] =
        static_cast<float>(layers.end_bytes(streams));
    return point;
  }
  const std::optional<PathTime> sum = layers.sum(path, streams);
  if (!sum) return {};
  point.base = *sum;
  if (traits.threaded) consider_own_streams(point, data, layers, streams);
  // The layers' own times leave only the work between two calls: making an input from an output.
  for (auto& [format, terms] : point.terms)
    std::fill(terms.begin() + breakeven_weight_bytes, terms.end(), 0.0F);
  return point;
}

std::string network_law_key(const ProfileData& data, const std::string& path) {
  const PathTraits traits = data.traits(path);
  if (traits.threaded || !runs_layer_by_layer(traits)) return path;
  return traits.device ? plain_offload_path() : one_core_path();
}

// The first format with enough networks gets a law of its own, and lends it to the others.
void NetworkLaw::fit_laws(const ProfileData& data) {
  const PathTraits traits = data.traits(samples_.front().point.path);
  std::optional<Loan> loan;
  for (const WeightFormat& format : weight_formats()) {
    std::vector<Observation> observations;
    for (const auto& [point, time_us] : samples_) {
      if (point.main_format != &format) continue;
      if (const std::optional<double> others_us = plain_us(point, &format))
        observations.push_back({point.terms.at(&format), *others_us, time_us});
    }
    if (observations.size() < (runs_layer_by_layer(traits) ? 1 : least_samples)) continue;
    const Terms own = fit_law(observations);
    if (loan) {
      loan->to = &format;
      Terms& law = laws_[&format] = adapt_law(*loan, chosen_law(own), observations).law;
      // Each further stream is then taken to cost what the first does.
      if (!has_batches(observations))
        law[breakeven_further_products] =
            static_cast<float>(format.bytes) * law[breakeven_weight_bytes];
      continue;
    }
    loan = {.law = own, .from = &format, .device = traits.device};
    for (const WeightFormat& other : weight_formats()) {
      if (const auto law = with_own_kernels(own, data, traits, other)) laws_[&other] = *law;
    }
    laws_[&format] = own;
  }
}

std::optional<double> NetworkLaw::plain_us(const NetworkPoint& point,
                                           const WeightFormat* left_out) const {
  double time_us = point.base.time_us;
  for (const auto& [format, terms] : point.terms) {
    if (format == left_out) continue;
    const auto law = laws_.find(format);
    if (law == laws_.end()) return {};
    time_us = breakeven_law(law->second.data(), terms.data(), time_us);
  }
  return time_us;
}

NetworkLaw::NetworkLaw(const ProfileData& data, std::vector<NetworkSample> samples) {
  std::map<const WeightFormat*, std::vector<NetworkSample>> by_format;
  for (NetworkSample& sample : samples)
    by_format[sample.point.main_format].push_back(std::move(sample));
  for (auto& [format, own] : by_format) {
    const std::size_t step = (own.size() + most_network_samples - 1) / most_network_samples;
    for (std::size_t i = 0; i < own.size(); i += step) samples_.push_back(std::move(own[i]));
  }
  fit_laws(data);
  std::erase_if(samples_, [&](const NetworkSample& sample) { return !plain_us(sample.point); });
  if (samples_.empty()) return;
  std::vector<double> errors;
  std::vector<double> likeness;
  for (const auto& [point, time_us] : samples_) {
    errors.push_back(std::log2(time_us / plain_us(point).value()));
    for (const NetworkSample& other : samples_) {
      likeness.push_back(network_likeness(point, other.point));
    }
  }
  const Smoothing smoothing = smooth_errors(likeness, errors, std::vector(errors.size(), 1.0));
  pulls_ = smoothing.pulls;
  for (std::size_t i = 0; i < errors.size(); ++i) {
    errors[i] = std::abs(errors[i] - smoothing.held_out[i]);
  }
  const double ignorance = 1.2 / static_cast<double>(errors.size());
  spread_ = std::min(std::hypot(quantile(errors, 0.9), least_network_spread, ignorance), 8.0);
}

std::optional<PathTime> NetworkLaw::time(const NetworkPoint& point) const {
  const std::optional<double> uncorrected_us = plain_us(point);
  if (!uncorrected_us) return {};
  double correction = 0;
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    correction += pulls_[i] * network_likeness(point, samples_[i].point);
  }
  const double outside = distance_outside(point, samples_);
  const double time_us = *uncorrected_us * std::exp2(std::clamp(correction, -3.0, 3.0));
  const double doubt = std::min(network_doubt_rate * outside, most_network_doubt);
  const double factor = std::exp2(std::hypot(spread_, doubt));
  return PathTime{.path = point.path,
                  .time_us = time_us,
                  .low_us = time_us / factor,
                  .high_us = time_us * factor,
                  .source = outside > 0 ? Source::extrapolated : Source::model};
}

}  // namespace breakeven
