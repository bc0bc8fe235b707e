// The answer for a workload.
#include "model/advise/answer.h"

#include <algorithm>
#include <numbers>

#include "model/advise/capacity.h"
#include "model/advise/explain.h"
#include "model/advise/model_answer.h"
#include "model/advise/search.h"
#include "support/files.h"
#include "support/require.h"
#include "support/words.h"

namespace breakeven {
namespace {

[[noreturn]] void throw_no_time(const Profile& profile, const Workload& workload,
                                const Usage& usage, int streams) {
  const PathSelector selector(profile, usage);
  for (const Step& step : workload.steps) {
    try {
      std::ignore =
          selector.advice(step.shape.with_batch(std::int64_t{step.shape.batch()} * streams));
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
  const auto memory = static_cast<double>(profile.machine().host_memory_bytes);
  std::vector<PathTime> times = model.times(streams);
  if (!side_leader(times, false)) {
    require(model.fits_host(streams) || memory == 0,
            "the workload is too large for this machine: {} of weights and the vectors of {} do "
            "not fit the host's {} of memory",
            bytes_text(workload.weight_bytes()), counted_text(streams, "stream"),
            bytes_text(memory));
    throw_no_time(profile, workload, usage, streams);
  }
  Answer answer{
      advice_of(std::move(times), has_gpu(profile)), {}, workload.assumed, workload.left_out};
  const bool fits_device = !has_gpu(profile) || model.fits_device(streams);
  if (!fits_device) answer.verdict = Verdict::cpu;
  add_workload_notes(answer, profile, workload, usage, fits_device);
  if (model.runtime() != nullptr) {
    judge_runtimes(answer, *model.runtime(), usage, streams);
  } else {
    add_caveats(answer, profile, workload, usage, model.has_frames());
  }
  for (std::string& note : machine_notes(profile)) answer.notes.push_back(std::move(note));
  return answer;
}

Answer advise(const Profile& profile, const Workload& workload, const Usage& usage, int streams) {
  require(streams >= 1, "streams must be at least 1, not {}", streams);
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
