// The answer on a workload, with what the tables and plots show beside it.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "model/advise/crossovers.h"
#include "model/advise/sharing.h"
#include "model/predict/workload.h"

namespace breakeven {

struct Question {
  Workload workload = lpcnet_workload();
  Usage usage;
  int streams = 1;
};

inline Usage with_cores(Usage usage, std::int64_t cores) {
  usage.cores = static_cast<int>(cores);
  return usage;
}

/// The few ways to run a product that a reader needs to tell apart.
namespace way {
enum Index : std::size_t { upstream, one_core, all_cores, launch, persistent, count };
}  // namespace way

/// The best time of each. All cores have one only where they beat one core.
using WayTimes = std::array<std::optional<PathTime>, way::count>;

/// A workload's steps of one shape.
struct Layer {
  Shape shape;
  std::vector<std::string> names;
  /// Of all of them, in one period.
  double calls = 0;
  /// The best CPU path's time for one call in a hot loop.
  double cpu_us = 0;
};

/// Each side's best measurement with a pause between the calls, in which caches and clocks cool.
struct PacedTimes {
  int pace_us = 0;
  PathTime cpu;
  PathTime offload;
};

struct Overview {
  /// Throws as `advise` does.
  Overview(const Profile& of, const Question& asked);

  Profile profile;
  Question question;
  Answer answer;
  WorkloadModel model;
  /// The workload's, the one with the most multiply-adds first.
  std::vector<const WeightFormat*> formats;
  /// The question's usage without the persistent kernel, which few programs can adopt; and that
  /// on one core.
  Usage ordinary;
  Usage one_core;
  /// Whether the question lets that kernel compete for one matrix.
  bool persistent;
  std::vector<SharingEvidence> sharing;
  /// Those with the most CPU time first. A model has none: its runtime makes no call for a layer.
  std::vector<Layer> layers;

  [[nodiscard]] bool has_gpu() const { return breakeven::has_gpu(profile); }
  [[nodiscard]] PathTraits traits(const std::string& of) const { return profile.data().traits(of); }
  [[nodiscard]] WayTimes ways(const Shape& shape) const;
  /// At the measured pace that is nearest to a step's own, and within a factor of two of it.
  [[nodiscard]] std::optional<PacedTimes> paced(const Shape& shape, double calls) const;
  /// What is said of matrices in general is said of this format.
  [[nodiscard]] const WeightFormat& main_format() const { return *formats.front(); }
  [[nodiscard]] Crossover square_side(const Usage& usage) const {
    return breakeven::square_side(profile, usage, main_format());
  }
  /// A usual one, where there are no layers.
  [[nodiscard]] Shape heaviest_shape() const {
    return layers.empty() ? Shape::dense(512, 512) : layers.front().shape;
  }
  [[nodiscard]] std::span<const Layer> heaviest_layers(std::size_t most) const {
    return std::span(layers).first(std::min(most, layers.size()));
  }

 private:
  PathSelector asked_;
  PathSelector ordinary_;
  PathSelector one_core_;
};

}  // namespace breakeven
