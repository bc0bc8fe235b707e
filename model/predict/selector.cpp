#include "model/predict/selector.h"

#include <fmt/format.h>

#include <algorithm>

#include "breakeven/error.h"

namespace breakeven {
namespace {

const Curve& any_curve(const Candidate& candidate) {
  return candidate.once != nullptr ? *candidate.once : *candidate.each_call;
}

bool fits_in_device(const Features& features, const Conditions& conditions, double reuse) {
  const double kept_bytes = reuse > 1 ? static_cast<double>(conditions.working_set) : 0;
  return breakeven_fits(features.terms.data(), kept_bytes, conditions.device.memory_bytes,
                        conditions.device.buffer_bytes) != 0;
}

Entry enter_hot(const Candidate& candidate, const Probe& probe, double reuse, double to_beat_us) {
  const Estimate once =
      candidate.once != nullptr ? probe.estimate(*candidate.once, {}) : Estimate{};
  const Entry kept{&candidate, once.time_us, once.doubt, once, {}};
  if (!candidate.offload || std::isinf(reuse)) return kept;
  if (reuse != 1 && (!once || once.time_us >= to_beat_us)) return {};
  const Estimate base = once && candidate.once->fitted ? once : Estimate{};
  const Estimate each_call =
      candidate.each_call != nullptr ? probe.estimate(*candidate.each_call, base) : Estimate{};
  if (!each_call) {
    const float* terms = probe.features().terms.data();
    return breakeven_upload_is_negligible(once.time_us, terms, reuse) != 0 ? kept : Entry{};
  }
  return {&candidate, breakeven_mix(once.time_us, each_call.time_us, reuse),
          breakeven_mix(once.doubt, each_call.doubt, reuse), once, each_call};
}

double cold_us(const Curve& curve, const Probe& probe, const Conditions& conditions) {
  return breakeven_cold(curve.ladder.data(), probe.features().terms.data(),
                        probe.features().place.data(), conditions.log2_working_set);
}

void apply_conditions(Entry& entry, const Probe& probe, const Conditions& conditions) {
  const Candidate& candidate = *entry.candidate;
  double time_us = entry.time_us + cold_us(any_curve(candidate), probe, conditions);
  if (candidate.one_core != nullptr) {
    const Estimate alone = probe.estimate(*candidate.one_core, {});
    const double alone_us = alone.time_us + cold_us(*candidate.one_core, probe, conditions);
    time_us += conditions.one_core_share * std::max(alone_us - time_us, 0.0);
  }
  if (!entry.each_call) {
    entry.measured = probe.timed_as(*candidate.once, conditions.working_set,
                                    candidate.one_core != nullptr ? conditions.cores : 0);
    if (entry.measured != nullptr) time_us = entry.measured->time_us;
  }
  entry.added_us = time_us - entry.time_us;
  entry.time_us = time_us;
}

// May be empty where the time is sure to reach `to_beat_us`, which saves half the work.
Entry enter(const Candidate& candidate, const Probe& probe, const Conditions& conditions,
            double reuse, double to_beat_us = std::numeric_limits<double>::infinity()) {
  if (!candidate.takes_overlap && probe.features().place[breakeven_stride] < 0) return {};
  if (candidate.offload && !fits_in_device(probe.features(), conditions, reuse)) return {};
  Entry entry = enter_hot(candidate, probe, reuse, to_beat_us);
  if (entry && (conditions.working_set > 0 || candidate.one_core != nullptr)) {
    apply_conditions(entry, probe, conditions);
  }
  return entry;
}

// Single precision is twice as fast, and ample for a factor on a time.
double factor_of(double doublings) { return std::exp2(static_cast<float>(doublings)); }

// Columns that overlap have a throughput of their own.
Timing interval_of(const Estimate& estimate, const Curve& curve, const Probe& probe) {
  if (estimate.measured != nullptr) return *estimate.measured;
  const bool overlaps = probe.features().place[breakeven_stride] < 0;
  const double doubt = overlaps ? estimate.doubt : std::min(estimate.doubt, most_doubt(curve));
  const double spread = probe.spread(curve);
  const double factor = factor_of(std::sqrt(spread * spread + doubt * doubt));
  return {estimate.time_us, estimate.time_us / factor, estimate.time_us * factor};
}

PathTime unnamed_time(const Entry& entry, const Probe& probe, double reuse) {
  const Candidate& candidate = *entry.candidate;
  const bool only_each_call = entry.each_call && reuse == 1;
  const Estimate& main = only_each_call ? entry.each_call : entry.once;
  Timing interval =
      interval_of(main, only_each_call ? *candidate.each_call : *candidate.once, probe);
  bool measured = main.measured != nullptr;
  if (entry.each_call && !only_each_call) {
    const Timing each_call = interval_of(entry.each_call, *candidate.each_call, probe);
    interval.low_us = breakeven_mix(interval.low_us, each_call.low_us, reuse);
    interval.high_us = breakeven_mix(interval.high_us, each_call.high_us, reuse);
    measured = false;
  }
  if (entry.measured != nullptr) {
    interval = *entry.measured;
    measured = true;
  } else if (entry.added_us > 0) {
    interval.low_us += entry.added_us / breakeven_added_factor();
    interval.high_us += entry.added_us * breakeven_added_factor();
    measured = false;
  }
  const Source modelled = entry.doubt > 0 ? Source::extrapolated : Source::model;
  return {.io = candidate.key->io,
          .time_us = entry.time_us,
          .low_us = interval.low_us,
          .high_us = interval.high_us,
          .source = measured ? Source::measured : modelled};
}

PathTime path_time(const Entry& entry, const Probe& probe, double reuse) {
  PathTime time = unnamed_time(entry, probe, reuse);
  time.path = entry.candidate->key->path;
  return time;
}

}  // namespace

Probe::Probe(const ProfileData& data, const Shape& shape, Trust trust) noexcept
    : data_(&data), shape_(shape), features_(shape), trust_(trust) {
  const Anchors& anchors = data.anchors[Family::of(shape)];
  anchor_count_ = anchors.count();
  anchors.liken(features_.place, likeness_);
  if (trust == Trust::none) return;
  const auto found = data.by_shape.find(shape);
  if (found != data.by_shape.end()) measured_ = &found->second;
}

Estimate Probe::predict(const Curve& curve, double base_us) const noexcept {
  const double plain_us = breakeven_law(curve.law.data(), features_.terms.data(), base_us);
  const double correction =
      breakeven_correction(curve.pulls.data(), likeness_.data(), anchor_count_);
  const double doubt = breakeven_doubt(features_.place.data(), curve.low.data(), curve.high.data());
  const double far_us = breakeven_far(curve.far_slopes.data(), features_.terms.data());
  return {.time_us = plain_us * factor_of(correction) + far_us,
          .doubt = doubt * breakeven_own_share(plain_us, base_us)};
}

Estimate Probe::estimate(const Curve& curve, const Estimate& base) const noexcept {
  if (measured_ != nullptr) {
    const auto found = std::partition_point(measured_->begin(), measured_->end(),
                                            [&](const auto& item) { return item.first < &curve; });
    if (found != measured_->end() && found->first == &curve &&
        (trust_ == Trust::all || !found->second->is_suspect())) {
      return {.time_us = found->second->time_us, .measured = found->second};
    }
  }
  if (!curve.fitted) return {};
  Estimate predicted = predict(curve, base.time_us);
  predicted.doubt = std::max(predicted.doubt, base.doubt);
  return predicted;
}

const Timing* Probe::timed_as(const Curve& curve, std::int64_t working_set,
                              int cores) const noexcept {
  if (measured_ == nullptr) return nullptr;
  const auto found = data_->by_usage.find({&curve, shape_, working_set, cores});
  return found != data_->by_usage.end() ? found->second : nullptr;
}

PathSelector::PathSelector(Profile profile, const Usage& usage)
    : profile_(std::move(profile)),
      reuse_(usage.reuse),
      may_offload_(!is_other_than_gpu(profile_.device_type())) {
  if (std::isnan(reuse_) || reuse_ < 1) {
    throw InputError(fmt::format("reuse must be at least 1, not {}", reuse_));
  }
  if (usage.cores < 0) {
    throw InputError(fmt::format("cores must not be negative, as {} is", usage.cores));
  }
  if (usage.working_set < 0) {
    throw InputError(
        fmt::format("a working set must not be negative, as {} is", usage.working_set));
  }
  conditions_ = {.cores = usage.cores,
                 .one_core_share = one_core_share(data(), usage.cores),
                 .device = device_limits(data())};
  set_working_set(usage.working_set);
  for (const Curve& curve : data().curves) {
    const CurveKey& key = curve.key;
    if (!is_allowed(data(), key, usage)) continue;
    std::vector<Candidate>& side = candidates_[key.family()];
    if (side.empty() || side.back().key->path != key.path || side.back().key->io != key.io) {
      side.push_back({.key = &key,
                      .offload = is_offload(key.path),
                      .takes_overlap = !data().traits(key.path).blas});
      CurveKey original = key;
      original.path = data().traits(key.path).alias_of;
      side.back().is_alias =
          data().find(original) != nullptr && is_allowed(data(), original, usage);
      if (conditions_.one_core_share > 0 && data().traits(key.path).threaded) {
        side.back().one_core = data().find(CurveKey::of(one_core_path(), key.family()));
      }
    }
    (key.weights == Weights::once ? side.back().once : side.back().each_call) = &curve;
  }
}

void PathSelector::set_working_set(std::int64_t bytes) {
  conditions_.working_set = bytes;
  conditions_.log2_working_set = std::log2(std::max(1.0, static_cast<double>(bytes)));
}

bool PathSelector::fits_device(const Shape& shape) const {
  return fits_in_device(Features(shape), conditions_, reuse_);
}

std::optional<double> PathSelector::reach(Family family, int axis) const {
  std::array<bool, 2> side_varies{};
  float highest = 0;
  for (const Candidate& candidate : candidates(family)) {
    const Curve& curve = any_curve(candidate);
    if (!curve.fitted || !curve.varies(axis)) continue;
    side_varies.at(candidate.offload ? 1 : 0) = true;
    highest = std::max(highest, curve.high.at(axis));
  }
  if (!side_varies[0] || !side_varies[1]) return {};
  return highest;
}

std::optional<double> PathSelector::batch_limit(Family family) const {
  const std::optional<double> highest = reach(family, breakeven_batch);
  if (!highest) return {};
  // The batch axis is log2(batch) + 1.
  return std::exp2(std::round(*highest) - 1 + search_margin_doublings);
}

// A program may ask this before every call. Inlining its helpers saves a fifth of the time.
[[gnu::flatten]] Leaders PathSelector::leaders(const Shape& shape, double reuse,
                                               Trust trust) const noexcept {
  const Probe probe(data(), shape, trust);
  Leaders leaders;
  double cpu_rank = std::numeric_limits<double>::infinity();
  double offload_rank = cpu_rank;
  for (const Candidate& candidate : candidates(Family::of(shape))) {
    if (candidate.is_alias) continue;
    std::optional<Entry>& leader = candidate.offload ? leaders.offload : leaders.cpu;
    double& least = candidate.offload ? offload_rank : cpu_rank;
    // An interval starts at its time, so a slower path than this cannot lead.
    const double to_beat_us = std::sqrt(least);
    Entry entry = enter(candidate, probe, conditions_, reuse, to_beat_us);
    if (!entry || entry.time_us >= to_beat_us) continue;
    entry.time = unnamed_time(entry, probe, reuse);
    const double rank = breakeven_rank(entry.time_us, entry.time.high_us);
    if (rank >= least) continue;
    leader = std::move(entry);
    least = rank;
  }
  return leaders;
}

const Entry* PathSelector::winner(const Leaders& leaders) const noexcept {
  if (!leaders.cpu) return nullptr;
  const bool pays =
      may_offload_ && leaders.offload && leaders.offload->time_us < leaders.cpu->time_us;
  return pays ? &*leaders.offload : &*leaders.cpu;
}

Advice PathSelector::advice(const Shape& shape) const {
  const Probe probe(data(), shape, Trust::all);
  std::vector<PathTime> paths;
  std::vector<PathTime> rivals;
  for (const Candidate& candidate : candidates(Family::of(shape))) {
    const Entry entry = enter(candidate, probe, conditions_, reuse_);
    if (!entry) continue;
    paths.push_back(path_time(entry, probe, reuse_));
    if (!candidate.is_alias) rivals.push_back(paths.back());
  }
  if (!side_leader(rivals, false)) throw_no_cpu_path(shape);
  Advice advice = advice_of(std::move(rivals), may_offload_);
  std::ranges::stable_sort(paths, {}, &PathTime::time_us);
  advice.paths = std::move(paths);
  if (may_offload_ && data().has_offload() && !fits_device(shape)) advice.verdict = Verdict::cpu;
  return advice;
}

const Candidate* PathSelector::candidate(Family family, const std::string& path, Io io) const {
  for (const Candidate& candidate : candidates(family)) {
    if (candidate.key->path == path && candidate.key->io == io) return &candidate;
  }
  return nullptr;
}

std::optional<PathTime> PathSelector::time(const Shape& shape, const std::string& path,
                                           Io io) const {
  const Candidate* found = candidate(Family::of(shape), path, io);
  if (found == nullptr) return {};
  const Probe probe(data(), shape, Trust::all);
  const Entry entered = enter(*found, probe, conditions_, reuse_);
  return entered ? std::optional(path_time(entered, probe, reuse_)) : std::nullopt;
}

std::optional<Entry> PathSelector::entry(const Shape& shape, const PathTime& time) const {
  const Candidate* found = candidate(Family::of(shape), time.path, time.io);
  if (found == nullptr) return {};
  const Entry entered = enter(*found, Probe(data(), shape, Trust::all), conditions_, reuse_);
  return entered ? std::optional(entered) : std::nullopt;
}

// It is bounded where the path was timed with batches, and with weights beyond a core's caches.
double most_doubt(const Curve& curve) {
  constexpr float log2_large_bytes = 23;
  const bool knows_throughput =
      curve.varies(breakeven_batch) && curve.high[breakeven_weights] >= log2_large_bytes;
  return knows_throughput ? most_doubt_of_throughput : 8;
}

void scale_time(PathTime& time, double factor) {
  for (double* time_us : {&time.time_us, &time.low_us, &time.high_us}) *time_us *= factor;
}

bool is_allowed(const ProfileData& data, const CurveKey& key, const Usage& usage) {
  if (key.io == Io::in_place && !usage.in_place) return false;
  if (usage.cores == 1 && data.traits(key.path).threaded) return false;
  return usage.paths.empty() ||
         std::find(usage.paths.begin(), usage.paths.end(), key.path) != usage.paths.end();
}

std::string measuring_command(const WeightFormat& format) {
  return &format == &float32_format() ? "breakeven run"
                                      : fmt::format("breakeven run --dtype {}", format.name);
}

void throw_no_cpu_path(const Shape& shape) {
  throw InputError(fmt::format(
      "{}{} shapes were not measured on the CPU, or too few to answer for {}; measure them with "
      "'{}'",
      shape.is_sparse() ? "sparse" : "dense",
      shape.is_float32() ? "" : fmt::format(" {}", shape.format().name), shape.text(),
      measuring_command(shape.format())));
}

Advice advise(const Profile& profile, const Shape& shape, const Usage& usage) {
  return PathSelector(profile, usage).advice(shape);
}

Chooser::Chooser(const Profile& profile, const Usage& usage)
    : selector_(std::make_shared<PathSelector>(profile, usage)) {}

Choice Chooser::choose(const Shape& shape) const noexcept {
  const Leaders leaders = selector_->leaders(shape, selector_->reuse(), Trust::all);
  const Entry* best = selector_->winner(leaders);
  if (best == nullptr) return {};
  return {best->candidate->key->path, best->candidate->key->io, best->time_us};
}

}  // namespace breakeven
