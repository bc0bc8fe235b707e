#include "report/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "breakeven/error.h"
#include "report/opening.h"
#include "report/plots/panels.h"
#include "report/plots/plotter.h"
#include "report/tables.h"
#include "support/files.h"
#include "support/input/text.h"

namespace breakeven {
namespace {

struct ReportSection {
  /// The name of its plot's file.
  std::string_view name;
  std::string_view title;
  std::string_view introduction;
  /// Stands in place of the introduction where no run has data for the plot.
  std::string_view without_data;
  std::vector<Panel> (*panels)(const Findings&);
  void (*tables)(const Findings&, Markdown&);
};

constexpr std::string_view no_offload =
    "Not measured: this needs an offload path on three shapes or more.";

constexpr std::array<ReportSection, 8> report_sections = {{
    {"workload", "The workload's layers",
     "Each time is one whole call: the input starts in ordinary memory, and the output ends there. "
     "The plot has the 12 layers that take the most CPU time, where there are more.",
     "Not measured.", workload_panels, write_workload_tables},
    {"layers", "LPCNet's layers",
     "Each time is one whole call: the input starts in ordinary memory, the output ends there, and "
     "the weights were handed over before. Four layers run for every sample and share its 62.5 µs; "
     "the others run once a frame.",
     "Not measured.", lpcnet_panels, write_lpcnet_tables},
    {"size", "Time against size",
     "An offload pays a fixed cost on every call, so it needs enough work in a call to win that "
     "back.",
     "Not measured: this needs dense shapes at batch 1.", size_panels, write_crossover_table},
    {"breakdown", "Where an offload's time goes",
     "The fastest offload that launches a kernel for each call, split by the terms of its fitted "
     "law.",
     no_offload, breakdown_panels, write_breakdown_table},
    {"winner", "The winner over size and batch",
     "The best CPU path against the best offload. It is too close to call where their 90% "
     "intervals "
     "overlap.",
     no_offload, winner_panels, nullptr},
    {"transfer", "Transfers, and which modes share memory",
     "A transfer goes from or to ordinary memory, with a kernel that uses every byte. To tell "
     "whether "
     "a mode shares memory, a buffer is handed to the device and back with only a few words "
     "touched: "
     "that time hardly grows with the size unless the driver copies.",
     "Not measured: the results have no transfer cases.", transfer_panels, write_sharing_table},
    {"streams", "Real-time streams",
     "One frame of the whole network, with seeded random weights, for many streams at once. A path "
     "holds as many streams as it finishes within the frame's 10 ms in 99 frames of 100.",
     "Not measured: the results have no lpcnet_frame cases.", stream_panels, write_stream_table},
    {"validation", "Predicted against measured, held out",
     "Each case is predicted by a fit that saw no case of its shape.",
     "Not checked: there are too few shapes to hold any out.", validation_panels,
     write_accuracy_table},
}};

// Two runs of one machine and device still need telling apart.
std::vector<Findings> findings_of(const std::vector<FittedRun>& runs, const Workload& workload) {
  std::vector<Findings> all;
  all.reserve(runs.size());
  for (const FittedRun& run : runs) {
    std::string& machine = all.emplace_back(run, workload).machine;
    if (runs.size() > 1) machine = fmt::format("Run {}: {}", all.size(), machine);
  }
  return all;
}

std::vector<Figure> figures_of(const std::vector<Findings>& runs) {
  std::vector<Figure> figures;
  for (const ReportSection& section : report_sections) {
    Figure figure{std::string(section.name), std::string(section.title), {}};
    for (const Findings& run : runs) {
      PanelGroup group{run.machine, section.panels(run)};
      if (!group.panels.empty()) figure.groups.push_back(std::move(group));
    }
    if (!figure.groups.empty()) figures.push_back(std::move(figure));
  }
  return figures;
}

const Figure* figure_of(const ReportSection& section, const std::vector<Figure>& figures) {
  const auto found = std::find_if(figures.begin(), figures.end(), [&](const Figure& figure) {
    return figure.name == section.name;
  });
  return found == figures.end() ? nullptr : &*found;
}

std::string report_text(const std::vector<Findings>& runs, const std::vector<Figure>& figures,
                        std::string_view why_no_plots) {
  const bool single = runs.size() == 1;
  Markdown page;
  page.heading(1, single ? "breakeven: " + runs.front().machine
                         : fmt::format("breakeven: {} runs side by side", runs.size()));
  for (const Findings& run : runs) {
    const Opening opening = opening_of(run);
    if (!single) page.heading(2, run.machine);
    page.paragraph(opening.reason, opening.headline);
    page.bullets(opening.points);
  }
  if (!why_no_plots.empty()) page.paragraph(why_no_plots, "The plots are missing:");
  if (!single) {
    page.heading(2, "Side by side");
    write_comparison_table(runs, page);
  }
  for (const ReportSection& section : report_sections) {
    if (section.panels == workload_panels && !runs.front().own_workload) continue;
    const Figure* figure = figure_of(section, figures);
    page.heading(2, section.title);
    page.paragraph(figure != nullptr ? section.introduction : section.without_data);
    if (figure != nullptr && why_no_plots.empty()) page.image(section.title, figure->name + ".png");
    if (single && section.tables != nullptr) section.tables(runs.front(), page);
  }
  if (single) {
    page.heading(2, "The run");
    write_run_tables(runs.front(), page);
  }
  return page.text();
}

// Only what the earlier report showed is ours to remove.
void remove_stale_plots(const std::filesystem::path& folder, const std::string& earlier_text,
                        const std::vector<Figure>& figures) {
  for (const ReportSection& section : report_sections) {
    if (figure_of(section, figures) != nullptr) continue;
    if (earlier_text.find(fmt::format("]({}.png)", section.name)) == std::string::npos) continue;
    for (const char* extension : {"png", "svg"}) {
      std::error_code ignored;
      std::filesystem::remove(folder / fmt::format("{}.{}", section.name, extension), ignored);
    }
  }
}

std::string plain_verdict(const std::vector<Findings>& runs) {
  std::string text;
  for (const Findings& run : runs) {
    const Opening opening = opening_of(run);
    text += fmt::format("{}{}\n{}\n{}\n", text.empty() ? "" : "\n", run.machine, opening.headline,
                        printable(opening.reason));
    for (const std::string& point : opening.points) text += fmt::format("- {}\n", printable(point));
  }
  return text;
}

}  // namespace

WrittenReport write_report(const std::vector<FittedRun>& runs, const std::filesystem::path& folder,
                           const ReportOptions& options) {
  if (runs.empty() || runs.size() > max_compared_runs) {
    throw InputError(
        fmt::format("a report takes 1 to {} runs, not {}", max_compared_runs, runs.size()));
  }
  const std::vector<Findings> findings = findings_of(runs, options.workload);
  const std::vector<Figure> figures = figures_of(findings);
  std::error_code error;
  if (std::filesystem::create_directories(folder, error); error) {
    throw InputError(fmt::format("cannot create {}: {}", folder.string(), error.message()));
  }
  // The text comes first, so that it is there whatever becomes of the plots.
  WrittenReport written{.file = folder / "report.md", .verdict = plain_verdict(findings)};
  const std::string earlier_text =
      std::filesystem::is_regular_file(written.file, error) ? read_file(written.file) : "";
  write_file_atomically(written.file, report_text(findings, figures, ""));
  remove_stale_plots(folder, earlier_text, figures);

  // An earlier report's SVG plots are drawn again, and not left to contradict the new ones.
  const bool svg =
      options.svg || std::any_of(figures.begin(), figures.end(), [&](const Figure& figure) {
        return std::filesystem::exists(folder / (figure.name + ".svg"), error);
      });
  const Drawn drawn = draw_figures(figures, folder, svg);
  if (drawn.outcome == Drawn::Outcome::done) return written;
  written.warning = "the report has no plots: " + drawn.message;
  written.plots_failed = drawn.outcome == Drawn::Outcome::failed;
  // The cause of a failure may hold a local path, and the report is for sharing.
  const std::string why = written.plots_failed
                              ? "drawing them failed; 'breakeven report' on this folder says why"
                              : drawn.message;
  write_file_atomically(written.file, report_text(findings, figures, why + "."));
  return written;
}

}  // namespace breakeven
