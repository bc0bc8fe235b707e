#include "report/summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "bench/suite/grid.h"
#include "model/advise/explain.h"
#include "model/words.h"
#include "report/text_table.h"
#include "report/verdict_text.h"
#include "support/files.h"

namespace breakeven {
namespace {

constexpr std::size_t most_summary_layers = 30;

std::string time_cell(const PathTime& time, bool with_path) {
  return fmt::format("{}{}{}{}", time.source == Source::measured ? "" : "~",
                     time_text(time.time_us), with_path ? " " : "",
                     with_path ? path_text(time) : "");
}

// The verdict compares the fastest of each side, so the row shows those beside the plainer paths.
TextRow layer_row(const Profile& profile, const LayerAdvice& layer) {
  const Advice& advice = layer.advice;
  const Shape& shape = layer.layer.shape;
  const auto path_cell = [&](std::string_view path, const char* missing) {
    const auto found = std::find_if(advice.paths.begin(), advice.paths.end(),
                                    [&](const PathTime& time) { return time.path == path; });
    return found != advice.paths.end() ? time_cell(*found, false) : missing;
  };
  const Advice one_core = advise(profile, shape, {.cores = 1});
  const std::optional<Usage> launched = without_persistent(profile, {});
  const auto with_launch = launched ? advise(profile, shape, *launched).best_offload : std::nullopt;
  std::string verdict(verdict_text(advice.verdict));
  if (one_core.verdict != advice.verdict) {
    verdict += fmt::format("; one core: {}", verdict_text(one_core.verdict));
  }
  return {printable(layer.layer.name),
          shape.text(),
          path_cell("cpu_lpcnet", "not measured"),
          time_cell(one_core.best_cpu, true),
          path_cell("cpu_threads", ""),
          advice.best_offload ? time_cell(*advice.best_offload, true) : "not measured",
          with_launch ? time_cell(*with_launch, false) : "",
          verdict};
}

std::string layers_table(const Profile& profile, const WorkloadAdvice& advice) {
  const bool device_is_cpu = profile.device_type() == "cpu";
  std::vector<TextRow> rows = {{"layer", "shape", "LPCNet's loop", "best single core", "all cores",
                                device_is_cpu ? "best offload (to a CPU)" : "best offload",
                                "with a launch", "verdict"}};
  for (const LayerAdvice& layer : advice.layers) {
    if (rows.size() <= most_summary_layers) rows.push_back(layer_row(profile, layer));
  }
  std::string text = text_table(rows, "<<><><><");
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
  return crossovers_text(profile, shape, {},
                         fmt::format("starting from the largest layer, {}", shape.text()));
}

}  // namespace

std::string run_summary(const FittedRun& run, const Workload& workload) {
  const Profile& profile = run.profile;
  std::string text = machine_text(profile) + caveats_text(machine_caveats(profile));
  const auto paragraph = [&](const std::string& lines) {
    if (!lines.empty()) text += '\n' + lines;
  };
  if (run.validation) paragraph(validation_text(*run.validation));
  if (profile.device_type() != "none") paragraph(sharing_text(memory_sharing(profile)));
  if (const auto frame = workload.is_lpcnet ? advise_frame(profile) : std::nullopt) {
    paragraph(frame_text(profile, *frame));
  }
  const WorkloadAdvice advice = advise_workload(profile, workload);
  paragraph(workload_totals_text(profile, advice));
  paragraph(layers_table(profile, advice));
  paragraph(break_even_lines(profile, advice));
  return text;
}

}  // namespace breakeven
