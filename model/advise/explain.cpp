#include "model/advise/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/predict/selector.h"
#include "model/words.h"
#include "support/files.h"

namespace breakeven {
namespace {

bool has_allowed_curve(const Profile& profile, const Usage& usage, std::string_view path) {
  const std::vector<Curve>& curves = profile.data().curves;
  return std::any_of(curves.begin(), curves.end(), [&](const Curve& curve) {
    return curve.key.path == path && is_allowed(profile.data(), curve.key, usage);
  });
}

bool offload_is_faster(const Advice& advice) {
  return advice.best_offload && advice.best_offload->time_us < advice.best_cpu.time_us;
}

// Whether every offload that beats the CPU is of one kind.
template <typename Kind>
bool only_winners_are(const Advice& advice, Kind is_of_kind) {
  return offload_is_faster(advice) &&
         std::none_of(advice.paths.begin(), advice.paths.end(), [&](const PathTime& time) {
           return is_offload(time.path) && time.time_us < advice.best_cpu.time_us &&
                  !is_of_kind(time);
         });
}

void add_range_caveats(std::vector<std::string>& caveats, const Profile& profile,
                       const Shape& shape, const Advice& advice) {
  const bool cpu_outside = advice.best_cpu.source == Source::extrapolated;
  const bool offload_outside =
      advice.best_offload && advice.best_offload->source == Source::extrapolated;
  if (cpu_outside || offload_outside) {
    const PathTime& outside = cpu_outside ? advice.best_cpu : *advice.best_offload;
    const Curve* curve = profile.data().find({outside.path, shape.is_sparse(), outside.io});
    const bool no_batches =
        shape.batch() > 1 && curve != nullptr && curve->high[breakeven_batch] == 0;
    const bool both = cpu_outside && offload_outside;
    caveats.push_back(fmt::format(
        "{} on {}{}, so {} extrapolated.",
        no_batches ? "Batches were not measured" : "This shape lies outside the range measured",
        path_text(outside), both && !no_batches ? " and " + path_text(*advice.best_offload) : "",
        both ? "the times are" : "its time is"));
  }
  if (!shape.is_sparse() && shape.stride() < shape.rows() &&
      advice.best.source != Source::measured) {
    caveats.emplace_back(
        "Columns that overlap are priced as if they did not, so the times may be far too long, and "
        "handing over the weights most of all. Measure this shape with 'breakeven run "
        "--workload'.");
  }
  const PathTime& first = advice.paths.front();
  const PathTime& leader = is_offload(first.path) ? *advice.best_offload : advice.best_cpu;
  if (first.time_us < leader.time_us) {
    caveats.push_back(fmt::format(
        "{} is not advised, since its time lies further outside what was measured than that of {}.",
        path_text(first), path_text(leader)));
  }
}

std::string why_no_offload(const Profile& profile, const Shape& shape, Usage usage) {
  const auto has_offload_at = [&](double reuse) {
    usage.reuse = reuse;
    return advise(profile, shape, usage).best_offload.has_value();
  };
  if (has_offload_at(Usage{}.reuse)) {
    return "Handing over the weights (weights:each_call) was not measured on enough shapes of this "
           "kind, so no offload has a time; leave out --reuse.";
  }
  if (has_offload_at(1)) {
    return "Offloads were measured only with weights:each_call; ask with --reuse 1.";
  }
  return fmt::format(
      "Offloads were not measured on {} shapes, or on too few to answer for this one.",
      shape.is_sparse() ? "sparse" : "dense");
}

}  // namespace

Usage launches_only(const Profile& profile, Usage usage) {
  std::set<std::string> paths;
  for (const auto& [id, timing] : profile.data().cases) {
    if (id.path != persistent_path && is_allowed(profile.data(), {.path = id.path}, usage))
      paths.insert(id.path);
  }
  usage.paths.assign(paths.begin(), paths.end());
  return usage;
}

bool persistent_competes(const Profile& profile, const Usage& usage) {
  return std::isinf(usage.reuse) && has_allowed_curve(profile, usage, persistent_path);
}

std::optional<Usage> without_persistent(const Profile& profile, const Usage& usage) {
  if (!has_allowed_curve(profile, usage, persistent_path)) return {};
  Usage launched = launches_only(profile, usage);
  const auto offloads = [&](const std::string& path) {
    return is_offload(path) && has_allowed_curve(profile, usage, path);
  };
  if (std::none_of(launched.paths.begin(), launched.paths.end(), offloads)) return {};
  return launched;
}

bool only_persistent_wins(const Advice& advice) {
  return only_winners_are(advice,
                          [](const PathTime& time) { return time.path == persistent_path; });
}

bool only_in_place_wins(const Advice& advice) {
  return only_winners_are(advice, [](const PathTime& time) { return time.io == Io::in_place; });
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
                                          const Advice& advice) {
  const PathSelector selector(profile, usage);
  std::set<std::string> paths;
  for (const bool sparse : {false, true}) {
    for (const Candidate& candidate : selector.candidates(sparse))
      paths.insert(candidate.key->path);
  }
  for (const PathTime& time : advice.paths) paths.erase(time.path);
  return {paths.begin(), paths.end()};
}

std::vector<std::string> machine_caveats(const Profile& profile) {
  const ProfileData& data = profile.data();
  std::vector<std::string> caveats;
  if (const auto hidden = data.notes.find("hidden_gpu"); hidden != data.notes.end()) {
    caveats.push_back(printable(hidden->second));
  }
  if (data.has_offload() && profile.device_type() == "unknown") {
    caveats.emplace_back(
        "The results do not say whether the device is a GPU, so it counts as one.");
  }
  if (!data.has_offload()) {
    caveats.emplace_back("No offload was measured, so this says nothing of a GPU.");
  } else if (profile.device_type() == "cpu") {
    caveats.emplace_back(
        "The OpenCL device is a CPU. Its times test the code, and say nothing of a GPU.");
  } else if (!has_allowed_curve(profile, {.in_place = true}, persistent_path)) {
    const auto reason = data.unsupported.find(std::string(persistent_path));
    caveats.push_back(
        reason != data.unsupported.end()
            ? fmt::format("The persistent kernel was not tried: {}", printable(reason->second))
            : "The persistent kernel, which needs no launch per call, was not tried: measure it "
              "with 'breakeven run --persistent'.");
  }
  return caveats;
}

std::vector<std::string> threads_caveats(const Profile& profile, const Usage& usage) {
  std::vector<std::string> caveats;
  if (!has_allowed_curve(profile, usage, "cpu_threads")) return caveats;
  if (usage.cores > 1) {
    caveats.push_back(
        fmt::format("cpu_threads was timed on all the cores that its run was allowed, which may be "
                    "more than {}.",
                    usage.cores));
  }
  if (std::isfinite(usage.reuse)) {
    caveats.emplace_back(
        "cpu_threads was timed with weights that stay the same; --cores 1 leaves it out.");
  }
  return caveats;
}

bool only_threads_win_batch(const Shape& shape, const Advice& advice) {
  return shape.batch() > 1 && advice.verdict == Verdict::cpu &&
         std::none_of(advice.paths.begin(), advice.paths.end(), [&](const PathTime& time) {
           return !is_offload(time.path) && time.path != "cpu_threads" &&
                  time.time_us < advice.best_offload->time_us;
         });
}

std::vector<std::string> shape_caveats(const Profile& profile, const Shape& shape,
                                       const Usage& usage, const Advice& advice) {
  std::vector<std::string> caveats;
  add_range_caveats(caveats, profile, shape, advice);
  if (!advice.best_offload && profile.data().has_offload()) {
    caveats.push_back(why_no_offload(profile, shape, usage));
  }
  if (advice.best_cpu.path == "cpu_threads") {
    for (const std::string& caveat : threads_caveats(profile, usage)) caveats.push_back(caveat);
  }
  if (advice.verdict == Verdict::no_gpu) return caveats;
  if (only_threads_win_batch(shape, advice)) {
    caveats.push_back(fmt::format("{}. No single core beats the offload.", cached_vectors_reason));
  }
  if (std::isfinite(usage.reuse) && advice.verdict != Verdict::offload) {
    Usage kept = usage;
    kept.reuse = Usage{}.reuse;
    if (only_persistent_wins(advise(profile, shape, kept))) {
      caveats.emplace_back(
          "Without --reuse the persistent kernel (cl_persistent) beats the CPU; handing it new "
          "weights was not measured.");
    }
  }
  if (only_persistent_wins(advice)) {
    caveats.emplace_back(
        "Only the persistent kernel (cl_persistent) beats the CPU; no path with a launch does.");
  }
  if (only_in_place_wins(advice)) {
    caveats.emplace_back(
        "Only io:in_place beats the CPU: the program must keep its data in the path's own memory.");
  }
  if (!usage.in_place && advice.verdict != Verdict::offload) {
    Usage in_place = usage;
    in_place.in_place = true;
    const Advice other = advise(profile, shape, in_place);
    if (other.verdict != advice.verdict && other.best_offload->io == Io::in_place) {
      caveats.push_back(fmt::format(
          "With io:in_place (--in-place), where the program keeps its data in the path's own "
          "memory, the verdict is \"{}\": {} takes {}.",
          verdict_text(other.verdict), other.best_offload->path,
          time_text(other.best_offload->time_us)));
    }
  }
  return caveats;
}

}  // namespace breakeven
