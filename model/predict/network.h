// A network's time as a sum over its steps, so that a further step can only add to it.
#pragma once

#include "cases/workload.h"
#include "model/predict/selector.h"

namespace breakeven {

/// By a step's calls, the bytes of weights that a program goes through between two of them. A
/// slower step counts by the share of the gaps in which it runs.
std::map<double, std::int64_t> working_sets(const Workload& workload);

/// Of a network, the format with the most multiply-adds; a product's own; or else float32.
const WeightFormat& main_format(const Case& id);

/// Whether each step is a call of its own, with its vectors in host memory.
bool runs_step_by_step(const PathTraits& traits);

/// Equal steps at some count of streams, in the form that a `NetworkFit` takes.
struct StepCost {
  const WeightFormat* format = nullptr;
  double calls = 0;
  double multiply_adds = 0;
  /// One call by itself, in its working set; 0 on a path that keeps its vectors on the device.
  PathTime alone;
  Terms terms{};
  NetworkPlace place{};
};

/// The correction's support points around a place, each with its share.
std::array<std::pair<std::size_t, double>, 8> support_points(const NetworkPlace& place);

class NetworkModel {
 public:
  /// `selector` gives the profile and the reuse; its working set is the least that a step has.
  NetworkModel(const PathSelector& selector, const Workload& workload);

  /// Empty where the path runs step by step, and has no time for one of them.
  [[nodiscard]] std::optional<std::vector<StepCost>> steps(const std::string& path,
                                                           int streams) const;
  /// The round trip of one period, on a path that keeps its vectors on the device.
  [[nodiscard]] double trip_us(const NetworkFit& fit, int streams) const;
  /// The steps' own times, added up. Empty where one has none.
  [[nodiscard]] std::optional<PathTime> sum(const std::string& path, int streams) const;
  /// One period. Empty where the path has no data for some step.
  [[nodiscard]] std::optional<PathTime> time(const NetworkFits& fits, const std::string& path,
                                             int streams) const;
  /// Past this many streams a vector is too large for a `Shape`.
  [[nodiscard]] double most_streams() const { return most_streams_; }

 private:
  // The steps of one rate.
  struct Tier {
    PathSelector selector;
    std::map<Shape, double> calls;
  };

  [[nodiscard]] const ProfileData& data() const { return tiers_.front().selector.data(); }

  std::vector<Tier> tiers_;
  double trips_;
  double upload_bytes_;
  double download_bytes_;
  int cores_;
  double most_streams_ = Shape::max_dimension;
};

}  // namespace breakeven
