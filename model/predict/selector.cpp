#include "model/predict/selector.h"

#include <algorithm>

#include "support/require.h"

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

// Single precision is twice as fast, and ample for a factor on a time.
double factor_of(double doublings) { return std::exp2(static_cast<float>(doublings)); }

PathTime named_time(const Entry& entry) {
  PathTime time = entry;
  time.path = entry.candidate->key->path;
  return time;
}

// One shape under one usage, made ready for all of a profile's curves.
class ShapeQuery {
 public:
  ShapeQuery(const PathSelector& selector, const Shape& shape, double reuse, Trust trust)
      : data_(selector.data()),
        conditions_(selector.conditions()),
        shape_(shape),
        placed_(shape, data_.anchors.at(Family::of(shape))),
        reuse_(reuse),
        trust_(trust) {
    const auto found = trust == Trust::none ? data_.by_shape.end() : data_.by_shape.find(shape);
    if (found != data_.by_shape.end()) measured_ = found->second;
  }

  // Empty also where the time reaches `to_beat_us`, which saves half the work.
  [[nodiscard]] std::optional<Entry> enter(const Candidate& candidate,
                                           double to_beat_us = HUGE_VAL) const {
    if (!candidate.takes_overlap && overlaps()) return {};
    if (candidate.offload && !fits_in_device(placed_, conditions_, reuse_)) return {};
    const Estimate once = estimate(candidate.once, {});
    Estimate each_call;
    if (candidate.offload && std::isfinite(reuse_)) {
      if (reuse_ != 1 && (!once || once.time_us >= to_beat_us)) return {};
      each_call = estimate(candidate.each_call, once && candidate.once->fitted ? once : Estimate{});
      if (!each_call &&
          breakeven_upload_is_negligible(once.time_us, placed_.terms.data(), reuse_) == 0)
        return {};
    }
    if (!once && !each_call) return {};
    const double hot_us =
        each_call ? breakeven_mix(once.time_us, each_call.time_us, reuse_) : once.time_us;
    Entry entry{{.io = candidate.key->io, .time_us = hot_us}, &candidate, once, each_call};
    const Timing* timed = nullptr;
    if (conditions_.working_set > 0 || candidate.one_core != nullptr) {
      if (!each_call) timed = timed_as_asked(candidate);
      entry.time_us = timed != nullptr ? timed->time_us : as_asked_us(candidate, hot_us);
      entry.added_us = entry.time_us - hot_us;
    }
    if (entry.time_us >= to_beat_us) return {};
    set_interval(entry, timed);
    return entry;
  }

 private:
  [[nodiscard]] bool overlaps() const { return placed_.place[breakeven_stride] < 0; }

  // Measured, else predicted, else empty. `base` is the estimate of the curve's base, if any.
  [[nodiscard]] Estimate estimate(const Curve* curve, const Estimate& base) const {
    if (curve == nullptr) return {};
    const auto found = std::ranges::lower_bound(measured_, curve, {}, &MeasuredCase::first);
    if (found != measured_.end() && found->first == curve &&
        (trust_ == Trust::all || !found->second->is_suspect()))
      return {.time_us = found->second->time_us, .measured = found->second};
    if (!curve->fitted) return {};
    const Estimate predicted = curve->predict(placed_, base.time_us);
    return {predicted.time_us, std::max(predicted.doubt, base.doubt)};
  }

  // Columns that overlap have a throughput of their own.
  [[nodiscard]] Timing interval(const Estimate& estimate, const Curve* curve) const {
    if (!estimate) return {};
    if (estimate.measured != nullptr) return *estimate.measured;
    const double doubt = overlaps() ? estimate.doubt : std::min(estimate.doubt, most_doubt(*curve));
    const double spread =
        breakeven_spread(curve->spreads.data(), placed_.likeness.data(), placed_.count);
    const double factor = factor_of(std::sqrt(spread * spread + doubt * doubt));
    return {estimate.time_us, estimate.time_us / factor, estimate.time_us * factor};
  }

  // And the source. `timed` is the case that was measured just as asked, if any.
  void set_interval(Entry& entry, const Timing* timed) const {
    const auto mix = [&](double kept, double uploaded) {
      return entry.each_call ? breakeven_mix(kept, uploaded, reuse_) : kept;
    };
    const Timing kept = timed != nullptr ? *timed : interval(entry.once, entry.candidate->once);
    const Timing uploaded = interval(entry.each_call, entry.candidate->each_call);
    const double added_us = timed != nullptr ? 0 : std::max(entry.added_us, 0.0);
    entry.low_us = mix(kept.low_us, uploaded.low_us) + added_us / breakeven_added_factor();
    entry.high_us = mix(kept.high_us, uploaded.high_us) + added_us * breakeven_added_factor();
    const Estimate& main = entry.each_call ? entry.each_call : entry.once;
    const bool is_plain = added_us == 0 && (!entry.each_call || reuse_ == 1);
    if (mix(entry.once.doubt, entry.each_call.doubt) > 0) entry.source = Source::extrapolated;
    if (timed != nullptr || (is_plain && main.measured != nullptr)) entry.source = Source::measured;
  }

  // Null unless the shape was timed in just this working set and on these cores, and is trusted.
  [[nodiscard]] const Timing* timed_as_asked(const Candidate& candidate) const {
    if (measured_.empty()) return nullptr;
    const int cores = candidate.one_core != nullptr ? conditions_.cores : 0;
    const auto found =
        data_.by_usage.find({candidate.once, shape_, conditions_.working_set, cores});
    return found != data_.by_usage.end() ? found->second : nullptr;
  }

  // With what the working set and the limit on cores add.
  [[nodiscard]] double as_asked_us(const Candidate& candidate, double hot_us) const {
    const auto cold_us = [&](const Curve& curve) {
      return breakeven_cold(curve.ladder.data(), placed_.terms.data(), placed_.place.data(),
                            conditions_.log2_working_set);
    };
    const double time_us = hot_us + cold_us(any_curve(candidate));
    if (candidate.one_core == nullptr) return time_us;
    const double alone_us = estimate(candidate.one_core, {}).time_us + cold_us(*candidate.one_core);
    return time_us + conditions_.one_core_share * std::max(alone_us - time_us, 0.0);
  }

  const ProfileData& data_;
  const Conditions& conditions_;
  const Shape& shape_;
  PlacedShape placed_;
  double reuse_;
  Trust trust_;
  std::span<const MeasuredCase> measured_;
};

}  // namespace

Estimate Curve::predict(const PlacedShape& shape, double base_us) const {
  const double plain_us = breakeven_law(law.data(), shape.terms.data(), base_us);
  const double correction = breakeven_correction(pulls.data(), shape.likeness.data(), shape.count);
  const double doubt = breakeven_doubt(shape.place.data(), low.data(), high.data());
  return {plain_us * factor_of(correction) + breakeven_far(far_slopes.data(), shape.terms.data()),
          doubt * breakeven_own_share(plain_us, base_us)};
}

PathSelector::PathSelector(Profile profile, const Usage& usage)
    : profile_(std::move(profile)),
      reuse_(usage.reuse),
      may_offload_(!is_other_than_gpu(profile_.device_type())) {
  require(reuse_ >= 1, "reuse must be at least 1, not {}", reuse_);
  require(usage.cores >= 0, "cores must not be negative, as {} is", usage.cores);
  require(usage.working_set >= 0, "a working set must not be negative, as {} is",
          usage.working_set);
  conditions_ = {.cores = usage.cores,
                 .one_core_share = one_core_share(data(), usage.cores),
                 .device = device_limits(data())};
  set_working_set(usage.working_set);
  for (const Family family : Family::all()) candidates_[family] = {};
  for (const Curve& curve : data().curves) {
    const CurveKey& key = curve.key;
    if (!is_allowed(data(), key, usage)) continue;
    std::vector<Candidate>& side = candidates_[key.family()];
    if (side.empty() || side.back().key->path != key.path || side.back().key->io != key.io) {
      const PathTraits traits = data().traits(key.path);
      const CurveKey original = key.but(&CurveKey::path, traits.alias_of);
      side.push_back({&key, is_offload(key.path), !traits.blas,
                      data().find(original) != nullptr && is_allowed(data(), original, usage)});
      if (conditions_.one_core_share > 0 && traits.threaded)
        side.back().one_core = data().find(CurveKey::of(one_core_path(), key.family()));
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
  const ShapeQuery query(*this, shape, reuse, trust);
  Leaders leaders;
  double cpu_rank = HUGE_VAL;
  double offload_rank = cpu_rank;
  for (const Candidate& candidate : candidates(Family::of(shape))) {
    if (candidate.is_alias) continue;
    double& least = candidate.offload ? offload_rank : cpu_rank;
    // An interval starts at its time, so a slower path than this cannot lead.
    std::optional<Entry> entry = query.enter(candidate, std::sqrt(least));
    if (!entry || breakeven_rank(entry->time_us, entry->high_us) >= least) continue;
    least = breakeven_rank(entry->time_us, entry->high_us);
    (candidate.offload ? leaders.offload : leaders.cpu) = std::move(entry);
  }
  return leaders;
}

Choice PathSelector::choose(const Shape& shape) const noexcept {
  const auto [cpu, offload] = leaders(shape, reuse_, Trust::all);
  if (!cpu) return {};
  const Entry& best = may_offload_ && offload && offload->time_us < cpu->time_us ? *offload : *cpu;
  return {best.candidate->key->path, best.io, best.time_us};
}

Advice PathSelector::advice(const Shape& shape) const {
  const ShapeQuery query(*this, shape, reuse_, Trust::all);
  std::vector<PathTime> paths;
  std::vector<PathTime> rivals;
  for (const Candidate& candidate : candidates(Family::of(shape))) {
    const std::optional<Entry> entry = query.enter(candidate);
    if (!entry) continue;
    paths.push_back(named_time(*entry));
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

std::optional<Entry> PathSelector::entry(const Shape& shape, const std::string& path, Io io) const {
  const Candidate* found = candidate(Family::of(shape), path, io);
  if (found == nullptr) return {};
  return ShapeQuery(*this, shape, reuse_, Trust::all).enter(*found);
}

std::optional<PathTime> PathSelector::time(const Shape& shape, const std::string& path,
                                           Io io) const {
  const std::optional<Entry> found = entry(shape, path, io);
  return found ? std::optional(named_time(*found)) : std::nullopt;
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
  return usage.paths.empty() || std::ranges::count(usage.paths, key.path) > 0;
}

std::string measuring_command(const WeightFormat& format) {
  return &format == &float32_format() ? "breakeven run"
                                      : fmt::format("breakeven run --dtype {}", format.name);
}

void throw_no_cpu_path(const Shape& shape) {
  throw InputError(
      fmt::format("{}{} shapes were not measured on the CPU, or too few to answer for {}; measure "
                  "them with '{}'",
                  shape.is_sparse() ? "sparse" : "dense",
                  shape.is_float32() ? "" : fmt::format(" {}", shape.format().name), shape.text(),
                  measuring_command(shape.format())));
}

Advice advise(const Profile& profile, const Shape& shape, const Usage& usage) {
  return PathSelector(profile, usage).advice(shape);
}

Chooser::Chooser(const Profile& profile, const Usage& usage)
    : selector_(std::make_shared<PathSelector>(profile, usage)) {}

Choice Chooser::choose(const Shape& shape) const noexcept { return selector_->choose(shape); }

}  // namespace breakeven
