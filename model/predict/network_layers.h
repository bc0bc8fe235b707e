// A network as the sum of its layers, each with the weights of the others between its calls.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cases/workload.h"
#include "model/predict/selector.h"

namespace breakeven {

/// For each rate of calls, the bytes of weights that a program goes through between two calls of a
/// layer of that rate. A slower layer counts by the share of the gaps in which it runs.
std::map<double, double> working_sets(const std::map<double, double>& bytes_by_rate);

/// In the order of `weight_formats()`.
using TermsByFormat = std::map<const WeightFormat*, Terms>;

/// The format with the most multiply-adds.
const WeightFormat& main_format(const Workload& workload);
/// The same of a network, a product's own, and float32 for any other case.
const WeightFormat& main_format(const Case& id);

class NetworkLayers {
 public:
  /// `selector` gives the profile and the reuse; its working set is the least that a layer has.
  NetworkLayers(const PathSelector& selector, const Workload& workload);

  /// Empty where the path has no time for some layer.
  [[nodiscard]] std::optional<PathTime> sum(const std::string& path, double streams) const;
  /// The terms of every call, added up. The weights spill by their working set.
  [[nodiscard]] TermsByFormat terms(double streams) const;
  /// The bytes of the first input and of the last output.
  [[nodiscard]] double end_bytes(double streams) const { return end_bytes_ * streams; }
  [[nodiscard]] const WeightFormat& main_format() const { return *main_format_; }
  [[nodiscard]] double most_streams() const { return most_streams_; }

 private:
  // The layers of one rate.
  struct Tier {
    PathSelector selector;
    std::map<Shape, double> calls;
  };

  std::vector<Tier> tiers_;
  double end_bytes_;
  const WeightFormat* main_format_;
  double most_streams_ = Shape::max_dimension;
};

}  // namespace breakeven
