#include "cli/run/summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "bench/suite/grid.h"
#include "cases/files.h"
#include "cli/print/text_table.h"
#include "cli/print/verdict_text.h"
#include "model/words.h"

namespace breakeven {
namespace {

constexpr std::size_t most_summary_layers = 30;

std::string time_cell(const PathTime& time, bool with_path) {
  return fmt::format("{}{}{}{}", time.source == Source::measured ? "" : "~",
                     time_text(time.time_us), with_path ? " " : "",
                     with_path ? path_text(time) : "");
}

TextRow layer_row(const Profile& profile, const LayerAdvice& layer) {
  const Advice& advice = layer.advice;
  const auto own_loop =
      std::find_if(advice.paths.begin(), advice.paths.end(),
                   [](const PathTime& time) { return time.path == "cpu_lpcnet"; });
  return {printable(layer.layer.name),
          layer.layer.shape.text(),
          own_loop != advice.paths.end() ? time_cell(*own_loop, false) : "not measured",
          time_cell(advise(profile, layer.layer.shape, {.cores = 1}).best_cpu, true),
          advice.best_offload ? time_cell(*advice.best_offload, true) : "not measured",
          std::string(verdict_text(advice.verdict))};
}

std::string layers_table(const Profile& profile, const WorkloadAdvice& advice) {
  const bool device_is_cpu = profile.device_type() == "cpu";
  std::vector<TextRow> rows = {{"layer", "shape", "LPCNet's loop", "best single core",
                                device_is_cpu ? "best offload (to a CPU)" : "best offload",
                                "verdict"}};
  for (const LayerAdvice& layer : advice.layers) {
    if (rows.size() <= most_summary_layers) rows.push_back(layer_row(profile, layer));
  }
  std::string text = text_table(rows, "<<><<<");
  if (advice.layers.size() > most_summary_layers) {
    text +=
        fmt::format("'breakeven advise --workload' lists all {} layers.\n", advice.layers.size());
  }
  const auto estimated = [](const TextRow& row) {
    return std::any_of(row.begin() + 2, row.end(),
                       [](const auto& cell) { return cell.starts_with('~'); });
  };
  if (std::any_of(rows.begin(), rows.end(), estimated))
    text += "~ is from the model, not measured.\n";
  return text;
}

std::string break_even_lines(const Profile& profile, const WorkloadAdvice& advice) {
  const LayerAdvice& largest = *std::max_element(
      advice.layers.begin(), advice.layers.end(), [](const LayerAdvice& a, const LayerAdvice& b) {
        return work_of(a.layer.shape) < work_of(b.layer.shape);
      });
  if (!largest.advice.best_offload) {
    return "The size and the batch at which offloading pays are unknown: no offload was "
           "measured.\n";
  }
  const Shape& shape = largest.layer.shape;
  return fmt::format("Where offloading starts to pay, from the largest layer ({}):\n{}",
                     shape.text(), levers_text(find_levers(profile, shape), shape));
}

}  // namespace

std::string run_summary(const FittedRun& run, const Workload& workload) {
  const Machine& machine = run.results.machine;
  std::string text = fmt::format(
      "CPU: {} ({})\nDevice: {}{}\n", machine.cpu, machine.instruction_set, machine.device,
      machine.device_type == "cpu" ? ", which is a CPU and says nothing of a GPU" : "");
  const auto paragraph = [&](const std::string& lines) {
    if (!lines.empty()) text += '\n' + lines;
  };
  if (run.validation) paragraph(validation_text(*run.validation));
  if (machine.device_type != "none") paragraph(sharing_text(memory_sharing(run.profile)));
  if (const auto frame = workload.is_lpcnet ? advise_frame(run.profile) : std::nullopt) {
    paragraph(frame_text(*frame));
  }
  const WorkloadAdvice advice = advise_workload(run.profile, workload);
  paragraph(workload_totals_text(advice));
  paragraph(layers_table(run.profile, advice));
  paragraph(break_even_lines(run.profile, advice));
  return text;
}

}  // namespace breakeven
