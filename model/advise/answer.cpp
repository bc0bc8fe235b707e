// The answer for a workload.
#include "model/advise/answer.h"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

#include "breakeven/error.h"
#include "model/advise/capacity.h"
#include "model/advise/explain.h"
#include "model/advise/model_answer.h"
#include "model/advise/search.h"
#include "support/files.h"
#include "support/words.h"

namespace breakeven {
namespace {

[[noreturn]] void throw_no_time(const Profile& profile, const Workload& workload,
                                const Usage& usage, int streams) {
  const PathSelector selector(profile, usage);
  for (const Step& step : workload.steps) {
    try {
      static_cast<void>(
          selector.advice(step.shape.with_batch(std::int64_t{step.shape.batch()} * streams)));
    } catch (const InputError& error) {
      throw InputError(fmt::format("layer {} ({}): {}", &step - workload.steps.data() + 1,
                                   printable(step.name), error.what()));
    }
  }
  throw InputError(
      "no one CPU path has a time for every layer; 'breakeven run --workload' measures them");
}

// A device's limit cannot be guessed from frames, so those are searched only as far as it ran them.
Crossover streams_crossover(const Profile& profile, const WorkloadModel& model,
                            const Answer& answer, const WeightFormat& format, const Usage& usage,
                            int streams) {
  const auto lead = [&](double count) -> std::optional<Lead> {
    const std::vector<PathTime> times = model.times(static_cast<int>(count));
    if (model.runtime() != nullptr) return runtime_lead(times, usage.operator_us > 0);
    const auto cpu = side_leader(times, false);
    const auto offload = side_leader(times, true);
    return cpu && offload ? std::optional(lead_of(*cpu, *offload)) : std::nullopt;
  };
  double most =
      model.has_frames() ? 1 : PathSelector(profile, {}).batch_limit({&format}).value_or(1);
  for (const PathTime& time : answer.paths) {
    const SizeCurve* curve = model.measured(time.path);
    if (curve != nullptr && is_offload(time.path))
      most = std::max(most, static_cast<double>(curve->largest_size()));
  }
  if (most == 1) return unsearched_crossover(streams, lead(streams));
  return search_crossover({.to = std::min<double>(most, Shape::max_dimension),
                           .step = std::sqrt(std::numbers::sqrt2),
                           .asked = static_cast<double>(streams),
                           .lead = lead});
}

void add_caveats(Answer& answer, const Profile& profile, const WorkloadModel& model,
                 const Workload& workload, const Usage& usage) {
  const ProfileData& data = profile.data();
  const WeightFormat& format = *workload.formats().front();
  const PathTime& cpu = answer.best_cpu;
  const auto add_if = [](bool holds, std::vector<std::string>& list, std::string sentence) {
    if (holds) list.push_back(std::move(sentence));
  };
  add_if(!model.has_frames(), answer.left_out,
         "What a real network does between its matrix products, such as attention.");
  const auto stays_on_device = [&](const PathTime& time) {
    return !runs_step_by_step(data.traits(time.path));
  };
  add_if(answer.verdict != Verdict::no_gpu && answer.best_offload && usage.paths.empty() &&
             std::ranges::none_of(answer.paths, stays_on_device),
         answer.left_out,
         "Keeping all layers on the GPU, with which it may win and hold far more streams. Only a "
         "round "
         "trip for each layer has a time; a full 'breakeven run' measures more.");
  for (std::string& sentence : threads_notes(profile, usage))
    answer.assumed.push_back(std::move(sentence));
  add_if(usage.in_place, answer.assumed,
         "A workload's input starts in ordinary memory, whatever --in-place says.");
  if (cpu.source == Source::measured || model.has_frames()) return;
  const auto overlaps = [](const Step& step) { return columns_overlap(step.shape); };
  add_if(std::ranges::any_of(workload.steps, overlaps), answer.assumed, overlap_note);
  const double weight_bytes =
      std::max(workload.weight_bytes(), static_cast<double>(usage.working_set));
  add_if(lacks_cold_weights(profile, weight_bytes), answer.left_out, hot_loops_note(weight_bytes));
  const auto is_timed = [&](const auto& item) {
    return item.first.network.workload && &main_format(item.first) == &format;
  };
  add_if(std::ranges::none_of(data.cases, is_timed), answer.notes,
         fmt::format(
             "No network of {} weights was timed, so these times are built from single layers; "
             "'breakeven run --workload' times one.",
             format.name));
}

}  // namespace

const Capacity* Answer::capacity(bool offload) const {
  const Capacity* most = nullptr;
  for (const Capacity& each : capacities) {
    if (is_offload(each.path) == offload && (most == nullptr || each.streams > most->streams))
      most = &each;
  }
  return most;
}

Answer answer_at(const Profile& profile, const WorkloadModel& model, const Workload& workload,
                 const Usage& usage, int streams) {
  const WeightFormat& format = *workload.formats().front();
  const auto memory = static_cast<double>(profile.machine().host_memory_bytes);
  std::vector<PathTime> times = model.times(streams);
  if (!side_leader(times, false)) {
    if (model.fits_host(streams) || memory == 0) throw_no_time(profile, workload, usage, streams);
    throw InputError(fmt::format(
        "the workload is too large for this machine: {} of weights and the vectors of {} do not "
        "fit "
        "the host's {} of memory",
        bytes_text(workload.weight_bytes()), counted_text(streams, "stream"), bytes_text(memory)));
  }
  Answer answer{
      advice_of(std::move(times), has_gpu(profile)), {}, workload.assumed, workload.left_out};
  if (has_gpu(profile) && !model.fits_device(streams)) {
    answer.verdict = Verdict::cpu;
    answer.notes.push_back(exceeds_device_note(profile, workload.weight_bytes()));
  } else if (has_gpu(profile) && !answer.best_offload) {
    answer.notes.push_back(std::isinf(usage.reuse) ? too_few_offloads_note(format) : upload_note);
  }
  if (std::max(answer.best_cpu.source, answer.best_offload.value_or(answer.best_cpu).source) ==
      Source::extrapolated)
    answer.notes.emplace_back("Times are extrapolated beyond the sizes measured.");
  if (model.runtime() != nullptr) {
    judge_runtimes(answer, *model.runtime(), usage, streams);
  } else {
    add_caveats(answer, profile, model, workload, usage);
  }
  for (std::string& note : machine_notes(profile)) answer.notes.push_back(std::move(note));
  return answer;
}

Answer advise(const Profile& profile, const Workload& workload, const Usage& usage, int streams) {
  if (streams < 1) throw InputError(fmt::format("streams must be at least 1, not {}", streams));
  const WorkloadModel model(profile, workload, usage, streams);
  Answer answer = answer_at(profile, model, workload, usage, streams);
  static_cast<Crossover&>(answer) =
      streams_crossover(profile, model, answer, *workload.formats().front(), usage, streams);
  for (const PathTime& time : answer.paths) {
    if (workload.period_us > 0)
      answer.capacities.push_back(
          capacity_of(profile.data(), model, time.path, workload.period_us));
  }
  return answer;
}

}  // namespace breakeven
