#include "model/advise/explain.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/predict/network.h"
#include "support/files.h"
#include "support/statistics.h"
#include "support/words.h"

namespace breakeven {
namespace {

constexpr const char* overlap_note =
    "Columns that overlap are priced as if they did not, so the times may be far too long; "
    "'breakeven run --workload' measures them.";
constexpr const char* upload_note =
    "Uploading the weights was not measured on enough shapes of this kind, so no offload has a "
    "time; leave out --reuse.";

bool columns_overlap(const Shape& shape) {
  return !shape.is_sparse() && shape.stride() < shape.rows();
}

std::string exceeds_device_note(const Profile& profile, double weight_bytes) {
  const DeviceLimits limits = device_limits(profile.data());
  return fmt::format(
      "It does not fit the device: it has {} of weights and its vectors, and the device {} {}, in "
      "buffers of at most {}.",
      bytes_text(weight_bytes), limits.assumed ? "is assumed to have" : "has",
      bytes_text(limits.memory_bytes), bytes_text(limits.buffer_bytes));
}

void note_cold_weights(Answer& answer, const ProfileData& data, double weight_bytes) {
  constexpr double one_cores_cache_bytes = 2 << 20;
  const auto has_ladder = [](const Curve& curve) { return curve.ladder[breakeven_cold_bytes] > 0; };
  if (weight_bytes <= one_cores_cache_bytes || std::ranges::any_of(data.curves, has_ladder)) return;
  answer.left_out.push_back(fmt::format(
      "Cold weights: this profile has only times of hot loops. A program that goes through {} of "
      "weights can take several times as long on the CPU; a new 'breakeven run' measures that.",
      bytes_text(weight_bytes)));
}

// In any format, unless one is given.
bool has_allowed_curve(const Profile& profile, const Usage& usage, bool PathTraits::*trait,
                       const WeightFormat* format = nullptr) {
  const ProfileData& data = profile.data();
  return std::ranges::any_of(data.curves, [&](const Curve& curve) {
    return data.traits(curve.key.path).*trait && is_allowed(data, curve.key, usage) &&
           (format == nullptr || curve.key.format == format);
  });
}

void add_range_notes(Notes& notes, const Profile& profile, const Shape& shape,
                     const Advice& advice) {
  for (const auto& time : {std::optional(advice.best_cpu), advice.best_offload}) {
    if (!time || time->source != Source::extrapolated) continue;
    const Curve* curve = profile.data().find(CurveKey::of(time->path, Family::of(shape), time->io));
    const bool no_batches =
        shape.batch() > 1 && curve != nullptr && curve->high[breakeven_batch] == 0;
    notes.push_back(fmt::format(
        "The time on {} is extrapolated{}.", shortened(time->path, 30),
        no_batches ? ", since batches were not measured there" : " beyond the sizes measured"));
  }
  const PathTime& first = advice.paths.front();
  const PathTime& leader = is_offload(first.path) ? *advice.best_offload : advice.best_cpu;
  if (first.time_us < leader.low_us) {
    notes.push_back(
        fmt::format("{} is not advised, since its time is less certain than that of {}.",
                    shortened(first.path, 30), shortened(leader.path, 30)));
  }
}

std::string why_no_offload(const Profile& profile, const Shape& shape, Usage usage) {
  const auto has_offload_at = [&](double reuse) {
    usage.reuse = reuse;
    return advise(profile, shape, usage).best_offload.has_value();
  };
  if (has_offload_at(Usage{}.reuse)) return upload_note;
  if (!has_offload_at(1)) return too_few_offloads_note(shape.format());
  return "Offloads were measured only with an upload of the weights in each call; ask with --reuse "
         "1.";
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
  std::set<std::string> paths = data.paths();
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

std::string too_few_offloads_note(const WeightFormat& format) {
  return fmt::format(
      "Offloads were measured on no shapes of this kind, or on too few to answer; '{}' measures {} "
      "weights.",
      measuring_command(format), format.name);
}

std::string device_note(const Profile& profile) {
  const std::string_view type = profile.device_type();
  if (!profile.data().has_offload())
    return "No offload was measured, so this says nothing of a GPU.";
  if (type == "cpu") {
    return "The OpenCL device is a CPU. Its times test the code, and say nothing of a GPU; "
           "'breakeven devices' shows what OpenCL can see.";
  }
  if (type == "accelerator")
    return "The OpenCL device is an accelerator, whose times say nothing of a GPU.";
  return type == "unknown"
             ? "The results do not say whether the device is a GPU, so it counts as one."
             : "";
}

Notes machine_notes(const Profile& profile) {
  const ProfileData& data = profile.data();
  Notes notes;
  for (const char* key : {"hidden_gpu", "other_gpus", "no_device", "died"}) {
    if (data.notes.contains(key)) notes.push_back(printable(data.notes.at(key)));
  }
  if (threads_had_one_core(data)) {
    notes.push_back(
        fmt::format("The threads shared one core, though the run counted {}, so the CPU can do "
                    "more than this says. Measure again.",
                    data.machine.cores));
  }
  if (const std::string note = device_note(profile); !note.empty()) notes.push_back(note);
  return notes;
}

Notes threads_notes(const Profile& profile, const Usage& usage) {
  Notes notes;
  if (!has_allowed_curve(profile, usage, &PathTraits::threaded)) return notes;
  const ProfileData& data = profile.data();
  const auto on_fewer_cores = [](const auto& item) { return item.first.cores > 1; };
  if (one_core_share(data, usage.cores) > 0 && std::ranges::none_of(data.cases, on_fewer_cores)) {
    notes.push_back(
        fmt::format("This run timed one core and all of them, so the times on {} cores are "
                    "estimated between the two.",
                    usage.cores));
  }
  if (std::isfinite(usage.reuse))
    notes.emplace_back(
        "The threads were timed with weights that stay the same; --cores 1 leaves them out.");
  // Runs that store no traits left a threaded path's vectors in its workers' caches.
  if (data.stored_traits.empty()) {
    notes.emplace_back(
        "All cores were timed with the vectors in their caches. A caller that writes and reads a "
        "whole batch on one core can pay several times as much.");
  }
  return notes;
}

void add_workload_notes(Answer& answer, const Profile& profile, const Workload& workload,
                        const Usage& usage, bool fits_device) {
  if (!fits_device) {
    answer.notes.push_back(exceeds_device_note(profile, workload.weight_bytes()));
  } else if (has_gpu(profile) && !answer.best_offload) {
    answer.notes.push_back(
        std::isinf(usage.reuse) ? too_few_offloads_note(*workload.formats().front()) : upload_note);
  }
  if (std::max(answer.best_cpu.source, answer.best_offload.value_or(answer.best_cpu).source) ==
      Source::extrapolated)
    answer.notes.emplace_back("Times are extrapolated beyond the sizes measured.");
}

void add_caveats(Answer& answer, const Profile& profile, const Workload& workload,
                 const Usage& usage, bool has_frames) {
  const ProfileData& data = profile.data();
  if (!has_frames)
    answer.left_out.emplace_back(
        "What a real network does between its matrix products, such as attention.");
  const auto by_steps = [&](const PathTime& time) {
    return runs_step_by_step(data.traits(time.path));
  };
  if (answer.verdict != Verdict::no_gpu && answer.best_offload && usage.paths.empty() &&
      std::ranges::all_of(answer.paths, by_steps)) {
    answer.left_out.emplace_back(
        "Keeping all layers on the GPU, with which it may win and hold far more streams. Only a "
        "round trip for each layer has a time; a full 'breakeven run' measures more.");
  }
  std::ranges::move(threads_notes(profile, usage), std::back_inserter(answer.assumed));
  if (usage.in_place)
    answer.assumed.emplace_back(
        "A workload's input starts in ordinary memory, whatever --in-place says.");
  if (answer.best_cpu.source == Source::measured || has_frames) return;
  if (std::ranges::any_of(workload.steps, columns_overlap, &Step::shape))
    answer.assumed.emplace_back(overlap_note);
  note_cold_weights(answer, data,
                    std::max(workload.weight_bytes(), static_cast<double>(usage.working_set)));
  const WeightFormat& format = *workload.formats().front();
  for (const auto& [id, timing] : data.cases) {
    if (id.network.workload && &main_format(id) == &format) return;
  }
  answer.notes.push_back(fmt::format(
      "No network of {} weights was timed, so these times are built from single layers; "
      "'breakeven run --workload' times one.",
      format.name));
}

Answer shape_answer(const Profile& profile, const Shape& shape, const Usage& usage) {
  Answer answer{advise(profile, shape, usage)};
  Notes& notes = answer.notes;
  add_range_notes(notes, profile, shape, answer);
  const auto weight_bytes = static_cast<double>(std::max(shape.weight_bytes(), usage.working_set));
  if (!answer.best_offload && profile.data().has_offload()) {
    notes.push_back(PathSelector(profile, usage).fits_device(shape)
                        ? why_no_offload(profile, shape, usage)
                        : exceeds_device_note(profile, weight_bytes));
  }
  if (usage.working_set > shape.weight_bytes())
    note_cold_weights(answer, profile.data(), weight_bytes);
  if (profile.data().traits(answer.best_cpu.path).threaded)
    answer.assumed = threads_notes(profile, usage);
  if (columns_overlap(shape) && answer.best.source != Source::measured)
    answer.assumed.emplace_back(overlap_note);
  if (has_gpu(profile) && shape.is_float32() &&
      !has_allowed_curve(profile, {.in_place = true}, &PathTraits::persistent)) {
    std::string reason = "'breakeven run --persistent' does";
    for (const auto& [path, why] : profile.data().unsupported) {
      if (profile.data().traits(path).persistent) reason = printable(why);
    }
    answer.left_out.push_back(fmt::format(
        "A persistent kernel, which needs no launch for each call, was not tried: {}.", reason));
  }
  Usage other = usage;
  other.in_place = !usage.in_place;
  if ((advise(profile, shape, other).verdict == Verdict::offload) !=
      (answer.verdict == Verdict::offload)) {
    notes.emplace_back(
        "An offload wins only where the program keeps its data in the device's shared buffers "
        "(--in-place).");
  }
  return answer;
}

}  // namespace breakeven
