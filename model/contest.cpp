#include "model/contest.h"

#include <fmt/format.h>

#include <algorithm>

#include "breakeven/error.h"

namespace breakeven {
namespace {

const Curve& any_curve(const Entrant& entrant) {
  return entrant.once != nullptr ? *entrant.once : *entrant.each_call;
}

// May be empty where the time is sure to reach `to_beat_us`, which saves half the work.
Entry enter(const Entrant& entrant, const Probe& probe, double reuse,
            double to_beat_us = std::numeric_limits<double>::infinity()) {
  if (!entrant.takes_overlap && probe.features().place[breakeven_stride] < 0) return {};
  const Estimate once = entrant.once != nullptr ? probe.estimate(*entrant.once, {}) : Estimate{};
  if (!entrant.offload || std::isinf(reuse)) return {&entrant, once.time_us, once.doubt, once, {}};
  if (entrant.each_call == nullptr || (!once && reuse != 1)) return {};
  if (reuse != 1 && once.time_us >= to_beat_us) return {};
  const Estimate each_call =
      probe.estimate(*entrant.each_call, once && entrant.once->fitted ? once : Estimate{});
  if (!each_call) return {};
  return {&entrant, breakeven_mix(once.time_us, each_call.time_us, reuse),
          breakeven_mix(once.doubt, each_call.doubt, reuse), once, each_call};
}

// Single precision is twice as fast, and ample for a factor on a time.
double factor_of(double doublings) { return std::exp2(static_cast<float>(doublings)); }

Timing interval_of(const Estimate& estimate, const Curve& curve, const Probe& probe) {
  if (estimate.measured != nullptr) return *estimate.measured;
  const double factor = std::exp2(std::hypot(probe.spread(curve), estimate.doubt));
  return {estimate.time_us, estimate.time_us / factor, estimate.time_us * factor};
}

PathTime path_time(const Entry& entry, const Probe& probe, double reuse) {
  const Entrant& entrant = *entry.entrant;
  const bool only_each_call = entry.each_call && reuse == 1;
  const Estimate& main = only_each_call ? entry.each_call : entry.once;
  Timing interval = interval_of(main, only_each_call ? *entrant.each_call : *entrant.once, probe);
  bool measured = main.measured != nullptr;
  if (entry.each_call && !only_each_call) {
    const Timing each_call = interval_of(entry.each_call, *entrant.each_call, probe);
    interval.low_us = breakeven_mix(interval.low_us, each_call.low_us, reuse);
    interval.high_us = breakeven_mix(interval.high_us, each_call.high_us, reuse);
    measured = false;
  }
  const Source modelled = entry.doubt > 0 ? Source::extrapolated : Source::model;
  return {.path = entrant.key->path,
          .io = entrant.key->io,
          .time_us = entry.time_us,
          .low_us = interval.low_us,
          .high_us = interval.high_us,
          .source = measured ? Source::measured : modelled};
}

}  // namespace

Probe::Probe(const ProfileData& data, const Shape& shape, Trust trust) noexcept
    : features_(shape), trust_(trust) {
  const Anchors& anchors = data.anchors[shape.is_sparse() ? 1 : 0];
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
  return {.time_us = plain_us * factor_of(correction),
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

double Probe::spread(const Curve& curve) const {
  double sum = 0;
  double weights = 0;
  for (int j = 0; j < anchor_count_; ++j) {
    const double square = double{likeness_[j]} * likeness_[j];
    sum += square * square * curve.spreads[j];
    weights += square * square;
  }
  return sum / weights;
}

Contest::Contest(Profile profile, const Usage& usage)
    : profile_(std::move(profile)),
      reuse_(usage.reuse),
      may_offload_(profile_.device_type() != "cpu") {
  if (std::isnan(reuse_) || reuse_ < 1) {
    throw InputError(fmt::format("reuse must be at least 1, not {}", reuse_));
  }
  if (usage.cores < 0) {
    throw InputError(fmt::format("cores must not be negative, as {} is", usage.cores));
  }
  for (const Curve& curve : data().curves) {
    const CurveKey& key = curve.key;
    if (!is_allowed(key, usage)) continue;
    std::vector<Entrant>& side = key.sparse ? sparse_ : dense_;
    if (side.empty() || side.back().key->path != key.path || side.back().key->io != key.io) {
      side.push_back(
          {.key = &key, .offload = is_offload(key.path), .takes_overlap = takes_overlap(key.path)});
    }
    (key.weights == Weights::once ? side.back().once : side.back().each_call) = &curve;
  }
}

std::optional<double> Contest::reach(bool sparse, int axis) const {
  std::array<bool, 2> side_varies{};
  float highest = 0;
  for (const Entrant& entrant : entrants(sparse)) {
    const Curve& curve = any_curve(entrant);
    if (!curve.fitted || !curve.varies(axis)) continue;
    side_varies.at(entrant.offload ? 1 : 0) = true;
    highest = std::max(highest, curve.high.at(axis));
  }
  if (!side_varies[0] || !side_varies[1]) return {};
  return highest;
}

std::optional<double> Contest::batch_limit(bool sparse) const {
  const std::optional<double> highest = reach(sparse, breakeven_batch);
  if (!highest) return {};
  // The batch axis is log2(batch) + 1.
  return std::exp2(std::round(*highest) - 1 + search_margin_doublings);
}

// A program may ask this before every call. Inlining its helpers saves a fifth of the time.
[[gnu::flatten]] Leaders Contest::leaders(const Shape& shape, double reuse,
                                          Trust trust) const noexcept {
  const Probe probe(data(), shape, trust);
  Leaders leaders;
  double cpu_rank = std::numeric_limits<double>::infinity();
  double offload_rank = cpu_rank;
  for (const Entrant& entrant : entrants(shape.is_sparse())) {
    std::optional<Entry>& leader = entrant.offload ? leaders.offload : leaders.cpu;
    double& least = entrant.offload ? offload_rank : cpu_rank;
    const Entry entry = enter(entrant, probe, reuse, least);
    if (!entry || (leader && entry.time_us >= least)) continue;
    const double rank = entry.time_us * (entry.doubt > 0 ? factor_of(entry.doubt) : 1);
    if (!leader || rank < least) {
      leader = entry;
      least = rank;
    }
  }
  return leaders;
}

const Entry* Contest::winner(const Leaders& leaders) const noexcept {
  if (!leaders.cpu) return nullptr;
  const bool pays =
      may_offload_ && leaders.offload && leaders.offload->time_us < leaders.cpu->time_us;
  return pays ? &*leaders.offload : &*leaders.cpu;
}

Advice Contest::advice(const Shape& shape) const {
  const Leaders best = leaders(shape, reuse_, Trust::all);
  if (!best.cpu) throw_no_cpu_path(shape);
  const Probe probe(data(), shape, Trust::all);
  Advice advice;
  advice.paths.reserve(entrants(shape.is_sparse()).size());
  for (const Entrant& entrant : entrants(shape.is_sparse())) {
    const Entry entry = enter(entrant, probe, reuse_);
    if (!entry) continue;
    const PathTime& time = advice.paths.emplace_back(path_time(entry, probe, reuse_));
    if (&entrant == best.cpu->entrant) advice.best_cpu = time;
    if (best.offload && &entrant == best.offload->entrant) advice.best_offload = time;
    if (&entrant == winner(best)->entrant) advice.best = time;
  }
  std::stable_sort(advice.paths.begin(), advice.paths.end(),
                   [](const PathTime& a, const PathTime& b) { return a.time_us < b.time_us; });
  if (may_offload_ && advice.best_offload) {
    advice.verdict = compare_intervals(advice.best_cpu, *advice.best_offload);
  }
  return advice;
}

const Entrant* Contest::entrant(bool sparse, const std::string& path, Io io) const {
  for (const Entrant& entrant : entrants(sparse)) {
    if (entrant.key->path == path && entrant.key->io == io) return &entrant;
  }
  return nullptr;
}

std::optional<PathTime> Contest::time(const Shape& shape, const std::string& path, Io io) const {
  const std::optional<Entry> found = entry(shape, {.path = path, .io = io});
  if (!found) return {};
  return path_time(*found, Probe(data(), shape), reuse_);
}

std::optional<Entry> Contest::entry(const Shape& shape, const PathTime& time) const {
  const Entrant* found = entrant(shape.is_sparse(), time.path, time.io);
  if (found == nullptr) return {};
  const Entry entered = enter(*found, Probe(data(), shape, Trust::all), reuse_);
  return entered ? std::optional(entered) : std::nullopt;
}

bool takes_overlap(std::string_view path) {
  constexpr std::array blas = {"cpu_openblas", "cpu_libxsmm", "cl_clblast", "cuda_cublas"};
  return std::find(blas.begin(), blas.end(), path) == blas.end();
}

bool is_allowed(const CurveKey& key, const Usage& usage) {
  if (key.io == Io::in_place && !usage.in_place) return false;
  if (key.path == "cpu_threads" && usage.cores == 1) return false;
  return usage.paths.empty() ||
         std::find(usage.paths.begin(), usage.paths.end(), key.path) != usage.paths.end();
}

void throw_no_cpu_path(const Shape& shape) {
  throw InputError(fmt::format(
      "{} shapes were not measured on the CPU, or too few to answer for {}; measure them with "
      "'breakeven run'",
      shape.is_sparse() ? "sparse" : "dense", shape.text()));
}

Advice advise(const Profile& profile, const Shape& shape, const Usage& usage) {
  return Contest(profile, usage).advice(shape);
}

Chooser::Chooser(const Profile& profile, const Usage& usage)
    : contest_(std::make_shared<Contest>(profile, usage)) {}

Choice Chooser::choose(const Shape& shape) const noexcept {
  const Leaders leaders = contest_->leaders(shape, contest_->reuse(), Trust::all);
  const Entry* best = contest_->winner(leaders);
  if (best == nullptr) return {};
  return {best->entrant->key->path, best->entrant->key->io, best->time_us};
}

}  // namespace breakeven
