// A network's time on one kind of path: time = (base + law) * 2^correction, as for one shape.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/predict/network_layers.h"

namespace breakeven {

/// A network at some count of streams, in the form that the law of a path takes.
struct NetworkPoint {
  std::string path;
  /// The sum of the layers where the path has times for them, else one empty round trip.
  PathTime base;
  TermsByFormat terms;
  const WeightFormat* main_format = &float32_format();
  /// In log2 units: the weights of a usual call, the streams, and all the weights.
  std::array<double, 3> place{};
};

/// Empty where a path that runs layers one by one has no time for one of them.
std::optional<NetworkPoint> network_point(const ProfileData& data, const NetworkLayers& layers,
                                          const Workload& workload, const std::string& path,
                                          int streams);

/// Paths with the same key share a law: those on one core, and those that offload call by call.
std::string network_law_key(const ProfileData& data, const std::string& path);

struct NetworkSample {
  NetworkPoint point;
  double time_us = 0;
};

struct NetworkLaw {
  /// Without a base of layers, a format needs this many samples for a law.
  static constexpr std::size_t least_samples = 4;

  /// `samples` is not empty, and all have one `network_law_key`.
  NetworkLaw(const ProfileData& data, std::vector<NetworkSample> samples);

  /// Empty where the path has no law for one of the network's formats.
  [[nodiscard]] std::optional<PathTime> time(const NetworkPoint& point) const;

 private:
  void fit_laws(const ProfileData& data);
  /// With the layers of every format but `left_out`, before the correction.
  [[nodiscard]] std::optional<double> plain_us(const NetworkPoint& point,
                                               const WeightFormat* left_out = nullptr) const;

  std::vector<NetworkSample> samples_;
  /// Each format's layers are priced by their own.
  TermsByFormat laws_;
  std::vector<double> pulls_;
  /// The log2 units that bound 90% of the errors within the measured range.
  double spread_ = 0;
};

}  // namespace breakeven
