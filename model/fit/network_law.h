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
  Terms terms{};
  /// In log2 units: the weights of a usual call, the streams, and all the weights.
  std::array<double, 3> place{};
};

/// Empty where a path that runs layers one by one has no time for one of them.
std::optional<NetworkPoint> network_point(const ProfileData& data, const NetworkLayers& layers,
                                          const Topology& topology, const std::string& path,
                                          int streams);

/// Paths with the same key share a law: those on one core, and those that offload call by call.
std::string network_law_key(const ProfileData& data, const std::string& path);

struct NetworkSample {
  NetworkPoint point;
  double time_us = 0;
};

struct NetworkLaw {
  /// Without a base of layers, a law needs this many samples.
  static constexpr std::size_t least_samples = 4;

  /// `samples` is not empty.
  explicit NetworkLaw(std::vector<NetworkSample> samples);

  [[nodiscard]] PathTime time(const NetworkPoint& point) const;

 private:
  std::vector<NetworkSample> samples_;
  Terms law_{};
  std::vector<double> pulls_;
  /// The log2 units that bound 90% of the errors within the measured range.
  double spread_ = 0;
};

}  // namespace breakeven
