#include "model/fit/network_law.h"

#include <algorithm>
#include <limits>

#include "model/fit/regression.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

// The fit's time grows with the cube of this, and a run has about half as many.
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
  const auto slope = [&](const std::string& of) {
    const Curve* curve = data.find({of});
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
  double distance = 1;
  for (std::size_t axis = 0; axis < rates.size(); ++axis) {
    distance += rates[axis] * (a.place[axis] - b.place[axis]) * (a.place[axis] - b.place[axis]);
  }
  return (a.path == b.path ? 1 : other_path) / (distance * distance);
}

}  // namespace

std::optional<NetworkPoint> network_point(const ProfileData& data, const NetworkLayers& layers,
                                          const Topology& topology, const std::string& path,
                                          int streams) {
  NetworkPoint point;
  point.path = path;
  point.terms = layers.terms(streams);
  const Terms& all = point.terms;
  // Batches have kernels of their own, so 1 lies further from 2 than 2 from 4.
  point.place = {std::log2(64 + all[breakeven_weight_bytes] / all[breakeven_fixed]),
                 std::log2(streams) + (streams > 1 ? 1 : 0),
                 std::log2(64 + topology.weight_bytes())};
  const PathTraits traits = data.traits(path);
  if (!runs_layer_by_layer(traits)) {
    const Timing* launch =
        data.timing({.operation = Operation::launch, .path = plain_offload_path()});
    if (launch != nullptr) point.base.time_us = launch->time_us;
    // Only the ends cross the bus. The other vectors move within the device.
    point.terms[breakeven_output_bytes] += all[breakeven_input_bytes];
    point.terms[breakeven_input_bytes] = static_cast<float>(layers.end_bytes(streams));
    std::fill(point.terms.begin() + breakeven_io_past,
              point.terms.begin() + breakeven_products_until, 0.0F);
    point.terms[breakeven_further_streams] = point.terms[breakeven_unaligned_bytes] = 0;
    return point;
  }
  const std::optional<PathTime> sum = layers.sum(path, streams);
  if (!sum) return {};
  point.base = *sum;
  if (traits.threaded) consider_own_streams(point, data, layers, streams);
  // The layers' own times leave only the work between two calls: making an input from an output.
  point.terms = {all[breakeven_fixed], all[breakeven_input_bytes], all[breakeven_output_bytes]};
  return point;
}

std::string network_law_key(const ProfileData& data, const std::string& path) {
  const PathTraits traits = data.traits(path);
  if (traits.threaded || !runs_layer_by_layer(traits)) return path;
  return traits.device ? plain_offload_path() : one_core_path();
}

NetworkLaw::NetworkLaw(std::vector<NetworkSample> samples) {
  const std::size_t step = (samples.size() + most_network_samples - 1) / most_network_samples;
  std::vector<Observation> observations;
  for (std::size_t i = 0; i < samples.size(); i += step) {
    const auto& [point, time_us] = samples_.emplace_back(std::move(samples[i]));
    observations.push_back({point.terms, point.base.time_us, time_us});
  }
  law_ = fit_law(observations);
  std::vector<double> errors;
  std::vector<double> likeness;
  for (const auto& [point, time_us] : samples_) {
    errors.push_back(
        std::log2(time_us / breakeven_law(law_.data(), point.terms.data(), point.base.time_us)));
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

PathTime NetworkLaw::time(const NetworkPoint& point) const {
  double correction = 0;
  for (std::size_t i = 0; i < samples_.size(); ++i) {
    correction += pulls_[i] * network_likeness(point, samples_[i].point);
  }
  double outside = 0;
  for (std::size_t axis = 0; axis < point.place.size(); ++axis) {
    const auto on_axis = [&](const NetworkSample& sample) { return sample.point.place[axis]; };
    const auto [low, high] = std::ranges::minmax_element(samples_, {}, on_axis);
    outside =
        std::max({outside, point.place[axis] - on_axis(*high), on_axis(*low) - point.place[axis]});
  }
  const double time_us = breakeven_law(law_.data(), point.terms.data(), point.base.time_us) *
                         std::exp2(std::clamp(correction, -3.0, 3.0));
  const double doubt = std::min(network_doubt_rate * outside, most_network_doubt);
  const double factor = std::exp2(std::hypot(spread_, doubt));
  return {.path = point.path,
          .time_us = time_us,
          .low_us = time_us / factor,
          .high_us = time_us * factor,
          .source = outside > 0 ? Source::extrapolated : Source::model};
}

}  // namespace breakeven
