// What weights cost that other layers have pushed out of a cache.
#include <algorithm>
#include <limits>

#include "model/predict/profile_data.h"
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
  double smallest = HUGE_VAL;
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

// What the batches, or the single streams, were seen to cost over what the ladder says.
float cost_ratio(const Ladder& ladder, const std::vector<ColdSample>& samples, bool batches) {
  double measured_us = 0;
  double expected_us = 0;
  for (const ColdSample& sample : samples) {
    if (sample.is_batch() != batches) continue;
    measured_us += sample.added_us;
    expected_us += breakeven_cold(ladder.data(), sample.features.terms.data(),
                                  sample.features.place.data(), sample.log2_working_set);
  }
  return expected_us > 0 ? static_cast<float>(std::clamp(measured_us / expected_us, 0.25, 3.0)) : 1;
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
  ladder[breakeven_cold_batch_factor] *= cost_ratio(ladder, samples, true);
  return ladder;
}

std::size_t count_sizes(const std::vector<ColdSample>& samples) {
  std::set<double> sizes;
  for (const ColdSample& sample : samples) sizes.insert(sample.log2_working_set);
  return sizes.size();
}

// Of one format, by path.
using ColdSamples = std::map<std::string, std::vector<ColdSample>>;

// The path's own, or else those of the best measured path of its kind. Null without either.
const std::vector<ColdSample>* samples_for(const ColdSamples& all, const ProfileData& data,
                                           const std::string& path) {
  if (all.contains(path)) return &all.at(path);
  const PathTraits own = data.traits(path);
  const std::vector<ColdSample>* most = nullptr;
  for (const auto& [other, samples] : all) {
    if (data.traits(other).device != own.device || data.traits(other).threaded != own.threaded)
      continue;
    if (most == nullptr || samples.size() > most->size()) most = &samples;
  }
  return most;
}

Ladder ladder_from(const std::vector<ColdSample>* own, const std::vector<ColdSample>* lent,
                   bool device) {
  if (own == nullptr) return lent != nullptr ? ladder_of(*lent, device) : Ladder{};
  if (lent == nullptr || count_sizes(*own) >= count_sizes(*lent)) return ladder_of(*own, device);
  // The caches end at the same bytes for every format. What a miss costs beside a hot loop does
  // not.
  Ladder ladder = ladder_of(*lent, device);
  const float factor = cost_ratio(ladder, *own, false);
  for (int rung = 0; rung < breakeven_rungs; ++rung) ladder.at(rung) *= factor;
  ladder[breakeven_cold_batch_factor] *= cost_ratio(ladder, *own, true);
  return ladder;
}

}  // namespace

void add_ladders(ProfileData& data) {
  std::map<const WeightFormat*, ColdSamples> samples;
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
    samples[key.format][key.path].push_back(sample);
  }
  if (samples.empty()) return;
  std::map<std::pair<std::string, const WeightFormat*>, Ladder> ladders;
  for (Curve& curve : data.curves) {
    const CurveKey& key = curve.key;
    const auto [found, is_new] = ladders.try_emplace({key.path, key.format});
    if (is_new) {
      found->second = ladder_from(samples_for(samples[key.format], data, key.path),
                                  samples_for(samples[&float32_format()], data, key.path),
                                  is_offload(key.path));
    }
    curve.ladder = found->second;
  }
}

}  // namespace breakeven
