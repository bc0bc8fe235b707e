#include "model/predict/cold_weights.h"

#include <algorithm>
#include <limits>

#include "support/statistics.h"

namespace breakeven {
namespace {

struct ColdSample {
  Features features;
  double log2_working_set;
  /// Over the same shape in a hot loop.
  double added_us;

  [[nodiscard]] double bytes() const { return features.terms[breakeven_weight_bytes]; }
  [[nodiscard]] bool is_batch() const { return features.place[breakeven_batch] > 0; }
};

// By the logarithm of the working set.
using Steps = std::map<double, double>;

double step_at(const Steps& steps, double log2_bytes) {
  const auto above = steps.lower_bound(log2_bytes);
  if (above == steps.end()) return steps.rbegin()->second;
  if (above == steps.begin()) return above->second;
  const auto& [from, low] = *std::prev(above);
  return std::lerp(low, above->second, (log2_bytes - from) / (above->first - from));
}

// A hot loop has a working set too, its own weights, so each sample builds on the steps below it.
Steps steps_of(const std::vector<ColdSample>& samples) {
  std::map<double, std::vector<const ColdSample*>> by_size;
  double smallest = std::numeric_limits<double>::infinity();
  for (const ColdSample& sample : samples) {
    by_size[sample.log2_working_set].push_back(&sample);
    smallest = std::min<double>(smallest, sample.features.place[breakeven_weights]);
  }
  Steps steps{{smallest, 0}};
  for (const auto& [size, alike] : by_size) {
    std::vector<double> us_per_byte;
    for (const ColdSample* sample : alike) {
      us_per_byte.push_back(step_at(steps, sample->features.place[breakeven_weights]) +
                            std::max(sample->added_us, 0.0) / sample->bytes());
    }
    steps[size] = median(us_per_byte);
  }
  // More weights are never warmer. One step that is out of line gives way to its neighbours.
  Steps rising;
  double before = 0;
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    const auto next = std::next(step);
    const double after = next != steps.end() ? next->second : step->second;
    rising[step->first] = before = std::max(before, std::min(step->second, after));
  }
  return rising;
}

Ladder ladder_of(const std::vector<ColdSample>& samples, bool device) {
  std::vector<ColdSample> singles = samples;
  std::erase_if(singles, [](const ColdSample& sample) { return sample.is_batch(); });
  const Steps steps = steps_of(singles.empty() ? samples : singles);
  Ladder ladder{};
  for (int rung = 0; rung < breakeven_rungs; ++rung) {
    ladder.at(rung) = static_cast<float>(step_at(steps, int{breakeven_first_rung} + rung / 2.0));
  }
  // A device hides a large layer's misses behind each other. What remains is a cost for each call,
  // which must not be scaled up from a small layer.
  ladder[breakeven_cold_bytes] =
      device ? static_cast<float>(std::ranges::max(samples, {}, &ColdSample::bytes).bytes())
             : std::numeric_limits<float>::max();
  ladder[breakeven_cold_batch_factor] = 1;
  double measured_us = 0;
  double expected_us = 0;
  for (const ColdSample& sample : samples) {
    if (!sample.is_batch()) continue;
    measured_us += sample.added_us;
    expected_us += breakeven_cold(ladder.data(), sample.features.terms.data(),
                                  sample.features.place.data(), sample.log2_working_set);
  }
  if (expected_us > 0) {
    ladder[breakeven_cold_batch_factor] =
        static_cast<float>(std::clamp(measured_us / expected_us, 0.25, 3.0));
  }
  return ladder;
}

}  // namespace

void add_ladders(ProfileData& data) {
  std::map<std::string, std::vector<ColdSample>> samples;
  for (const auto& [usage, cold] : data.by_usage) {
    const auto& [curve, shape, working_set, cores] = usage;
    const CurveKey& key = curve->key;
    const Timing* hot = data.timing(matvec_case(key.path, shape, key.weights, key.io));
    const ColdSample sample{Features(shape), std::log2(static_cast<double>(working_set)),
                            hot != nullptr ? cold->time_us - hot->time_us : 0};
    if (hot == nullptr || cores != 0 || key.weights != Weights::once || sample.bytes() == 0 ||
        sample.log2_working_set <= sample.features.place[breakeven_weights]) {
      continue;
    }
    samples[key.path].push_back(sample);
  }
  if (samples.empty()) return;
  const auto kind_of = [&](const std::string& path) {
    const PathTraits traits = data.traits(path);
    return std::pair{traits.device, traits.threaded};
  };
  std::map<std::string, Ladder> ladders;
  std::map<std::pair<bool, bool>, std::string> lenders;
  for (const auto& [path, own] : samples) {
    ladders[path] = ladder_of(own, is_offload(path));
    std::string& lender = lenders.try_emplace(kind_of(path), path).first->second;
    if (own.size() > samples.at(lender).size()) lender = path;
  }
  for (Curve& curve : data.curves) {
    const auto lender = lenders.find(kind_of(curve.key.path));
    if (lender == lenders.end()) continue;
    curve.ladder = ladders.at(ladders.contains(curve.key.path) ? curve.key.path : lender->second);
  }
}

}  // namespace breakeven
