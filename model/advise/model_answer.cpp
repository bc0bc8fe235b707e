#include "model/advise/model_answer.h"

#include <algorithm>

#include "breakeven/error.h"
#include "model/advise/search.h"

namespace breakeven {
namespace {

// Between two sizes, a lead follows a line in doublings.
Crossover crossover_of(const std::map<double, Lead>& leads) {
  if (leads.empty()) return {};
  const auto between = [&](double size) {
    const auto above = leads.lower_bound(size);
    if (above == leads.begin()) return std::optional(above->second);
    const auto& [smaller, low] = *std::prev(above);
    const double share = std::log(size / smaller) / std::log(above->first / smaller);
    return std::optional(Lead{std::lerp(low.doublings, above->second.doublings, share),
                              std::lerp(low.margin, above->second.margin, share)});
  };
  return search_crossover({.from = leads.begin()->first,
                           .to = leads.rbegin()->first,
                           .asked = leads.begin()->first,
                           .lead = between});
}

}  // namespace

void judge_runtimes(Answer& answer, const RuntimeModel& model, const Usage& usage, int streams) {
  answer.operators = model.operators();
  if (!model.has_operator_rates()) {
    answer.assumed.emplace_back(
        "This profile has no rates of operators, so they are derived from its products, with wider "
        "intervals; 'breakeven run' measures them.");
  }
  const std::optional<Lead> lead = runtime_lead(answer.paths, usage.operator_us > 0);
  if (answer.verdict == Verdict::no_gpu || !lead) return;
  const PathTime fast = model.time(submission_path, streams);
  const PathTime slow = model.time(operators_path, streams);
  const double cpu_us = answer.best_cpu.time_us;
  answer.best_offload = usage.operator_us > 0 ? slow : fast;
  answer.best = answer.best_offload->time_us < cpu_us ? *answer.best_offload : answer.best_cpu;
  answer.operator_budget_us =
      fast.time_us < cpu_us ? (cpu_us - model.trip_us(streams)) / std::max(1.0, answer.operators)
                            : 0;
  answer.verdict = lead->verdict();
  // The runtime decides where it alone keeps the GPU from a clear win, or turns the estimate.
  const bool turns = fast.time_us < cpu_us && slow.time_us > cpu_us;
  if (answer.verdict == Verdict::too_close && usage.operator_us == 0 &&
      (turns || compare_times(answer.best_cpu, fast) == Verdict::offload))
    answer.verdict = Verdict::depends;
}

SweepAnswer advise_sweep(const Profile& profile, const WorkloadSweep& sweep, const Usage& usage,
                         int streams) {
  SweepAnswer swept{.open_size = sweep.open_size};
  std::map<double, Lead> leads;
  std::map<double, Lead> submission_leads;
  for (const auto& [size, workload] : sweep.by_size) {
    try {
      const Answer& answer =
          swept.by_size.emplace(size, advise(profile, workload, usage, streams)).first->second;
      swept.verdict = swept.by_size.size() == 1 || swept.verdict == answer.verdict
                          ? answer.verdict
                          : Verdict::depends;
      if (!answer.operator_budget_us) continue;
      leads[static_cast<double>(size)] = *runtime_lead(answer.paths, usage.operator_us > 0);
      submission_leads[static_cast<double>(size)] = lead_of(answer.best_cpu, *answer.best_offload);
    } catch (const InputError&) {
      if (swept.by_size.empty()) throw;
      break;  // The larger sizes do not fit this machine.
    }
  }
  static_cast<Crossover&>(swept) = crossover_of(leads);
  if (usage.operator_us == 0) swept.in_one_submission = crossover_of(submission_leads);
  return swept;
}

}  // namespace breakeven
