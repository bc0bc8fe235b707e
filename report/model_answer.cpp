// The words and the table that only a model's answer has.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "report/answer.h"
#include "report/words.h"
#include "support/files.h"

namespace breakeven {
namespace {

constexpr const char* measuring_advice =
    "Measure it in your runtime: breakeven time-model FILE.onnx";

// Empty where the path has no time.
std::string path_time_text(const Answer& answer, const std::string& path) {
  const auto time = std::ranges::find(answer.paths, path, &PathTime::path);
  return time != answer.paths.end() ? time_text(time->time_us) : "";
}

std::string times_text(const Answer& answer) {
  std::string text = "the CPU takes about " + time_text(answer.best_cpu.time_us);
  if (!answer.operator_budget_us) return text;
  return fmt::format("{}, and the GPU {} in one submission or {} operator by operator", text,
                     path_time_text(answer, submission_path),
                     path_time_text(answer, operators_path));
}

}  // namespace

std::string either_runtime_text(Crossover crossover) {
  // Each kind of runtime has a break-even of its own.
  if (crossover.break_even) crossover.break_even->at = crossover.searched_from;
  return fmt::format("whether in one submission or operator by operator, {}.",
                     wins_text(crossover, "the GPU"));
}

void add_runtimes(Wording& wording, const Answer& answer, const Usage& usage) {
  const PathTime& cpu = answer.best_cpu;
  std::string& text = wording.reason;
  text = cpu.path == users_cpu_path
             ? fmt::format("The CPU takes {}, as you measured.", time_text(cpu.time_us))
             : fmt::format("The CPU takes about {} {} ({}).", time_text(cpu.time_us),
                           cpu.path == runtime_threads_path ? "with threads" : "on one core",
                           interval_text(cpu.low_us, cpu.high_us));
  if (!answer.operator_budget_us) return;
  text += fmt::format(
      " With its copies, the GPU takes about {} with the whole pass in one submission (a CUDA "
      "graph), and {} operator by operator, {}.",
      path_time_text(answer, submission_path), path_time_text(answer, operators_path),
      usage.operator_us > 0 ? fmt::format("at your {} for each", time_text(usage.operator_us))
                            : "as PyTorch runs it");
  if (*answer.operator_budget_us > 0) {
    text +=
        fmt::format(" It wins below {} for each of its {}.", time_text(*answer.operator_budget_us),
                    counted_text(answer.operators, "operator"));
  }
  if (answer.verdict == Verdict::offload && usage.operator_us == 0)
    text += " So this holds for both kinds of runtime, but not for a slower one.";
  if (answer.verdict == Verdict::depends)
    text += " If you know what yours takes, give --operator-us.";
  wording.points.insert(wording.points.begin(), measuring_advice);
}

Wording sweep_wording(const Profile& profile, const SweepAnswer& sweep,
                      const std::string& subject) {
  const std::string name = shortened(sweep.open_size, 40);
  const auto& [least, first] = *sweep.by_size.begin();
  const auto& [most, last] = *sweep.by_size.rbegin();
  const auto differs = [usual = first.verdict](auto& item) { return item.second.verdict != usual; };
  std::string why = sweep.verdict == Verdict::no_gpu ? ", since no GPU was measured for it" : "";
  if (sweep.verdict == Verdict::depends)
    why = " on " + (std::ranges::any_of(sweep.by_size, differs) ? name : "your runtime");
  Wording wording{machine_text(profile),
                  fmt::format("{}: {}{}.", subject, verdict_text(sweep.verdict), why),
                  fmt::format("The model leaves {} open, so it was swept from {} to {}.", name,
                              count_text(least), count_text(most))};
  if (sweep.was_searched()) {
    wording.reason +=
        sweep.in_one_submission.was_searched()
            ? fmt::format(" With the whole pass in one submission (a CUDA graph), {}. And {}",
                          wins_text(sweep.in_one_submission, "the GPU"), either_runtime_text(sweep))
            : fmt::format(" In your runtime, {}.", wins_text(sweep, "the GPU"));
  }
  std::set<std::int64_t> shown = {
      least, std::next(sweep.by_size.begin(), std::ssize(sweep.by_size) / 2)->first, most};
  for (const std::int64_t size : shown)
    wording.points.push_back(
        fmt::format("At {}, {}.", count_text(size), times_text(sweep.by_size.at(size))));
  wording.points.push_back(fmt::format("For one size, give --dim '{}=N'. {}",
                                       printable(sweep.open_size), measuring_advice));
  add_notes(wording, last);
  return wording;
}

void write_sweep_table(const SweepAnswer& sweep, Page& page) {
  Page::Rows rows = {{sweep.open_size, "CPU", "one submission", "operator by operator", "verdict"}};
  for (const auto& [size, answer] : sweep.by_size) {
    rows.push_back({count_text(size), time_text(answer.best_cpu.time_us),
                    path_time_text(answer, submission_path), path_time_text(answer, operators_path),
                    verdict_text(answer.verdict)});
  }
  page.table(rows, "The estimates for one pass:");
}

void write_operator_table(const Overview& overview, Page& page) {
  const RuntimeModel* model = overview.model.runtime();
  if (model == nullptr) return;
  std::map<Operator, std::array<double, 3>> sums;
  for (const Step& step : overview.question.workload.steps) {
    if (step.op == Operator::transfer) continue;
    auto& [calls, cpu_us, gpu_us] = sums[step.op];
    calls += step.calls;
    cpu_us += model->step_us(step, runtime_path, overview.question.streams);
    if (overview.answer.operator_budget_us)
      gpu_us += model->step_us(step, submission_path, overview.question.streams);
  }
  Page::Rows rows = {{"operator", "calls", "one core", "GPU, in one submission"}};
  for (const auto& [op, sum] : sums)
    rows.push_back({std::string(name_of(op)), count_text(sum[0]), time_text(sum[1]),
                    sum[2] > 0 ? time_text(sum[2]) : ""});
  page.table(rows, "Where the estimated time goes:");
}

}  // namespace breakeven
