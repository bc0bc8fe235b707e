#include "model/advise/explain.h"

#include <algorithm>
#include <set>

#include "model/predict/selector.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

using Kind = Finding::Kind;

// In any format, unless one is given.
bool has_allowed_curve(const Profile& profile, const Usage& usage, bool PathTraits::*trait,
                       const WeightFormat* format = nullptr) {
  const ProfileData& data = profile.data();
  return std::ranges::any_of(data.curves, [&](const Curve& curve) {
    return data.traits(curve.key.path).*trait && is_allowed(data, curve.key, usage) &&
           (format == nullptr || curve.key.format == format);
  });
}

// Whether an offload clearly beats the CPU, and every one that may, is of this kind.
template <typename Test>
bool only_winners_are(const Advice& advice, Test is_of_kind) {
  return advice.verdict == Verdict::offload &&
         std::ranges::none_of(advice.paths, [&](const PathTime& time) {
           return is_offload(time.path) && time.time_us < advice.best_cpu.time_us &&
                  !is_of_kind(time);
         });
}

bool only_persistent_wins(const Profile& profile, const Advice& advice) {
  return only_winners_are(
      advice, [&](const PathTime& time) { return profile.data().traits(time.path).persistent; });
}

void add_range_findings(Findings& findings, const Profile& profile, const Shape& shape,
                        const Advice& advice) {
  for (const auto& time : {std::optional(advice.best_cpu), advice.best_offload}) {
    if (!time || time->source != Source::extrapolated) continue;
    const Curve* curve = profile.data().find(CurveKey::of(time->path, Family::of(shape), time->io));
    const bool no_batches =
        shape.batch() > 1 && curve != nullptr && curve->high[breakeven_batch] == 0;
    const Kind kind = no_batches ? Kind::batches_not_measured : Kind::extrapolated;
    if (findings.empty() || findings.back().kind != kind) findings.push_back({kind});
    findings.back().names.push_back(time->path);
  }
  const PathTime& first = advice.paths.front();
  const PathTime& leader = is_offload(first.path) ? *advice.best_offload : advice.best_cpu;
  if (first.source == Source::extrapolated && first.high_us < leader.low_us) {
    findings.push_back({Kind::passed_over, {first.path, leader.path}});
  }
}

Kind why_no_offload(const Profile& profile, const Shape& shape, Usage usage) {
  const auto has_offload_at = [&](double reuse) {
    usage.reuse = reuse;
    return advise(profile, shape, usage).best_offload.has_value();
  };
  if (has_offload_at(Usage{}.reuse)) return Kind::upload_not_measured;
  return has_offload_at(1) ? Kind::only_each_call_measured : Kind::too_few_offloads;
}

// In a call of a millisecond every thread has work, and even two use nearly twice its time.
bool threads_had_one_core(const ProfileData& data) {
  constexpr std::size_t least_cases = 10;
  std::vector<double> busy_cores;
  for (const auto& [id, timing] : data.cases) {
    if (timing.time_us > 1000 && timing.host_cpu_us > 0 && id.cores == 0 &&
        data.traits(id.path).threaded) {
      busy_cores.push_back(timing.host_cpu_us / timing.time_us);
    }
  }
  return data.machine.cores > 1 && busy_cores.size() >= least_cases && median(busy_cores) < 1.25;
}

}  // namespace

Usage launches_only(const Profile& profile, Usage usage) {
  const ProfileData& data = profile.data();
  std::set<std::string> paths;
  for (const auto& [id, timing] : data.cases) paths.insert(id.path);
  std::erase_if(paths, [&](const std::string& path) {
    return data.traits(path).persistent || !is_allowed(data, {.path = path}, usage);
  });
  usage.paths.assign(paths.begin(), paths.end());
  return usage;
}

bool has_persistent(const Profile& profile, const Usage& usage, const WeightFormat& format) {
  return has_allowed_curve(profile, usage, &PathTraits::persistent, &format);
}

bool persistent_competes(const Profile& profile, const Usage& usage, const WeightFormat& format) {
  if (!has_persistent(profile, usage, format)) return false;
  // An upload is negligible for the smallest matrix first.
  const Shape smallest = Shape::dense(block_rows, block_rows).with_format(format);
  const PathSelector selector(profile, usage);
  return std::isinf(usage.reuse) ||
         std::ranges::any_of(selector.candidates({&format}), [&](const Candidate& candidate) {
           const CurveKey& key = *candidate.key;
           return profile.data().traits(key.path).persistent &&
                  selector.time(smallest, key.path, key.io);
         });
}

std::optional<Usage> without_persistent(const Profile& profile, const Usage& usage) {
  if (!has_allowed_curve(profile, usage, &PathTraits::persistent)) return {};
  Usage launched = launches_only(profile, usage);
  return has_allowed_curve(profile, launched, &PathTraits::device) ? std::optional(launched)
                                                                   : std::nullopt;
}

Tail measured_tail(const Profile& profile, const Shape& shape, const Usage& usage,
                   const PathTime& time) {
  const Weights weights =
      is_offload(time.path) && usage.reuse == 1 ? Weights::each_call : Weights::once;
  const Timing* timing = profile.data().timing(matvec_case(time.path, shape, weights, time.io));
  if (time.source != Source::measured || timing == nullptr) return {};
  const auto counter = [](double value) { return value > 0 ? std::optional(value) : std::nullopt; };
  return {counter(timing->p50_us), counter(timing->p99_us), counter(timing->host_cpu_us)};
}

std::vector<std::string> unmeasured_paths(const Profile& profile, const Usage& usage,
                                          const Advice& advice, const WeightFormat& format) {
  const PathSelector selector(profile, usage);
  std::set<std::string> paths;
  for (const Family family : Family::all()) {
    for (const Candidate& candidate : selector.candidates(family)) {
      const std::string& path = candidate.key->path;
      if (family.format == &format || !profile.data().traits(path).peer) paths.insert(path);
    }
  }
  for (const PathTime& time : advice.paths) paths.erase(time.path);
  return {paths.begin(), paths.end()};
}

Findings machine_findings(const Profile& profile, const WeightFormat& format) {
  const ProfileData& data = profile.data();
  Findings findings;
  for (const char* key : {"hidden_gpu", "other_gpus", "no_device", "died"}) {
    if (data.notes.contains(key)) findings.push_back({Kind::run_note, {data.notes.at(key)}});
  }
  if (threads_had_one_core(data))
    findings.push_back({Kind::threads_had_one_core, {}, {1.0 * data.machine.cores}});
  if (data.has_offload() && profile.device_type() == "unknown")
    findings.push_back({Kind::unknown_device_type});
  if (!data.has_offload()) {
    findings.push_back({Kind::no_offload});
  } else if (is_other_than_gpu(profile.device_type())) {
    findings.push_back({Kind::device_is_cpu, {std::string(profile.device_type())}});
  } else if (&format == &float32_format() &&
             !has_allowed_curve(profile, {.in_place = true}, &PathTraits::persistent)) {
    findings.push_back({Kind::persistent_not_tried});
    for (const auto& [path, reason] : data.unsupported) {
      if (data.traits(path).persistent) findings.back().names = {reason};
    }
  }
  return findings;
}

Findings threads_findings(const Profile& profile, const Usage& usage) {
  Findings findings;
  if (!has_allowed_curve(profile, usage, &PathTraits::threaded)) return findings;
  const ProfileData& data = profile.data();
  const auto on_fewer_cores = [](const auto& item) { return item.first.cores > 1; };
  if (one_core_share(data, usage.cores) > 0 && std::ranges::none_of(data.cases, on_fewer_cores))
    findings.push_back({Kind::fewer_cores_not_timed, {}, {1.0 * usage.cores}});
  if (std::isfinite(usage.reuse)) findings.push_back({Kind::threads_keep_weights});
  return findings;
}

std::vector<Kind> findings_in(const Profile& profile, const Shape& shape, const Advice& advice) {
  std::vector<Kind> kinds;
  if (!shape.is_sparse() && shape.stride() < shape.rows() &&
      advice.best.source != Source::measured) {
    kinds.push_back(Kind::columns_overlap);
  }
  const auto one_core_wins = [&](const PathTime& time) {
    return !is_offload(time.path) && time.time_us < advice.best_offload->time_us &&
           !profile.data().traits(time.path).threaded;
  };
  if (shape.batch() > 1 && advice.verdict == Verdict::cpu && advice.best_offload &&
      !profile.data().times_the_caller() && std::ranges::none_of(advice.paths, one_core_wins)) {
    kinds.push_back(Kind::only_threads_win_batch);
  }
  if (only_persistent_wins(profile, advice)) kinds.push_back(Kind::only_persistent_wins);
  if (only_winners_are(advice, [](const PathTime& time) { return time.io == Io::in_place; })) {
    kinds.push_back(Kind::only_in_place_wins);
  }
  return kinds;
}

bool lacks_cold_weights(const Profile& profile, double working_set_bytes) {
  constexpr double one_cores_cache_bytes = 2 << 20;
  return working_set_bytes > one_cores_cache_bytes && !profile.data().has_working_sets();
}

Finding exceeds_device_finding(const Profile& profile, double weight_bytes) {
  const DeviceLimits limits = device_limits(profile.data());
  return {limits.assumed ? Kind::exceeds_any_device : Kind::exceeds_device,
          {},
          {weight_bytes, limits.memory_bytes, limits.buffer_bytes}};
}

bool in_place_would_win(const Advice& staged, const Advice& in_place) {
  return staged.verdict != Verdict::offload && in_place.verdict == Verdict::offload &&
         in_place.best.io == Io::in_place;
}

Findings shape_findings(const Profile& profile, const Shape& shape, const Usage& usage,
                        const Advice& advice) {
  Findings findings;
  add_range_findings(findings, profile, shape, advice);
  const double weight_bytes =
      std::max(static_cast<double>(shape.weight_bytes()), static_cast<double>(usage.working_set));
  if (!advice.best_offload && profile.data().has_offload()) {
    findings.push_back(
        PathSelector(profile, usage).fits_device(shape)
            ? Finding{.kind = why_no_offload(profile, shape, usage), .format = &shape.format()}
            : exceeds_device_finding(profile, weight_bytes));
  }
  if (usage.working_set > shape.weight_bytes() && lacks_cold_weights(profile, weight_bytes))
    findings.push_back({Kind::hot_loops_only, {}, {weight_bytes}});
  if (profile.data().traits(advice.best_cpu.path).threaded) {
    for (const Finding& finding : threads_findings(profile, usage)) findings.push_back(finding);
  }
  for (const Kind kind : findings_in(profile, shape, advice)) findings.push_back({kind});
  Usage kept = usage;
  kept.reuse = Usage{}.reuse;
  if (advice.verdict != Verdict::offload &&
      only_persistent_wins(profile, advise(profile, shape, kept))) {
    findings.push_back({Kind::persistent_keeps_weights});
  }
  Usage in_place = usage;
  in_place.in_place = true;
  if (in_place_would_win(advice, advise(profile, shape, in_place)))
    findings.push_back({Kind::in_place_would_win});
  return findings;
}

}  // namespace breakeven
