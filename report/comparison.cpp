// Several runs side by side.
#include <fmt/format.h>

#include <algorithm>

#include "model/advise/changes.h"
#include "report/report.h"
#include "report/words.h"

namespace breakeven {

void write_changes(const std::vector<ReportedRun>& runs, Page& page) {
  const FittedRun& first = runs.front().fitted;
  for (auto run = runs.begin() + 1; run != runs.end(); ++run) {
    Page::Rows rows = {{"path", "change",
                        fmt::format("time in {} / time in {}", run->fitted.name, first.name),
                        "90% interval", "cases"}};
    std::vector<std::string> changed;
    for (const PathChange& change : path_changes(first.profile, run->fitted.profile)) {
      const std::string name = change.path + format_suffix(*change.format);
      rows.push_back({name,
                      !change.significant() ? "within noise"
                      : change.ratio > 1    ? "slower"
                                            : "faster",
                      fmt::format("{:.2f}x", change.ratio),
                      fmt::format("{:.2f} to {:.2f}", change.low, change.high),
                      count_text(change.cases)});
      if (change.significant()) changed.push_back(name);
    }
    const std::string lead = fmt::format("From {} to {}:", first.name, run->fitted.name);
    page.paragraph(rows.size() == 1 ? "They have no case in common."
                   : changed.empty()
                       ? "No path changed by more than noise, over the cases that both have."
                       : list_text(changed) + " changed, over the cases that both have.",
                   lead);
    page.table(rows);
  }
}

void write_comparison_table(const std::vector<ReportedRun>& runs, Page& page) {
  Page::Rows rows = {{""}};
  for (const ReportedRun& run : runs) rows[0].push_back(run.fitted.name);
  const auto add = [&](const std::string& label,
                       const std::function<std::string(const Overview&)>& cell) {
    rows.push_back({label});
    for (const ReportedRun& run : runs) {
      const std::string text = run.overview ? cell(*run.overview) : "";
      rows.back().push_back(text.empty() ? "not measured" : text);
    }
  };
  const auto both_times = [](const Advice& advice) {
    return time_text(advice.best_cpu.time_us) + " / " +
           (advice.best_offload ? time_text(advice.best_offload->time_us) : "not measured");
  };
  add("machine", [](const Overview& run) { return machine_text(run.profile); });
  add("driver", [](const Overview& run) { return run.profile.machine().driver; });
  add("verdict", [](const Overview& run) { return verdict_text(run.answer.verdict); });
  add("one period or pass: CPU / offloaded",
      [&](const Overview& run) { return both_times(run.answer); });
  add("break-even, in streams", [&](const Overview& run) { return break_even_text(run.answer); });
  add("break-even, in size", [&](const Overview& run) {
    return break_even_text(run.square_side(run.ordinary), square_text);
  });
  const auto judged =
      std::ranges::find_if(runs, [](const ReportedRun& run) { return run.overview.has_value(); });
  for (const Layer& layer :
       judged != runs.end() ? judged->overview->heaviest_layers(12) : std::span<const Layer>()) {
    add(shortened(layer.names.front(), 40) + ": CPU / offload", [&](const Overview& run) {
      return both_times(advise(run.profile, layer.shape, run.ordinary));
    });
  }
  add("modes that share memory", [](const Overview& run) {
    std::vector<std::string> shared;
    for (const SharingEvidence& mode : run.sharing) {
      if (mode.answer == Sharing::shared) shared.push_back(mode.path);
    }
    const bool probed = std::ranges::any_of(run.sharing, &SharingEvidence::bytes);
    return probed && shared.empty() ? "none" : list_text(shared);
  });
  page.table(rows);
}

}  // namespace breakeven
