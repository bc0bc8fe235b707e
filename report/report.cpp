#include "report/report.h"

#include <utility>

#include "model/fit/fit.h"
#include "report/tables.h"
#include "report/words.h"
#include "support/input/text.h"
#include "support/own_files.h"
#include "support/require.h"

namespace breakeven {
namespace {

struct ReportSection {
  /// The name of its plot's file.
  std::string_view name;
  std::string_view title;
  std::string_view introduction;
  Plot (*plot)(const ReportedRun&);
  void (*tables)(const ReportedRun&, Page&);
};

template <bool of_lpcnet>
constexpr ReportSection layers_section = {
    of_lpcnet ? "layers" : "workload", of_lpcnet ? "LPCNet's layers" : "The workload's layers",
    "Each time is one whole call: the input starts in ordinary memory, and the output ends there.",
    [](const ReportedRun& run) {
      return run.overview->question.workload.is_lpcnet == of_lpcnet ? layers_plot(run) : Plot{};
    },
    [](const ReportedRun& run, Page& page) { write_layer_tables(*run.overview, 100, page); }};

// A section is left out where no run has data for its plot.
constexpr auto report_sections = std::to_array<ReportSection>({
    {"streams", "Many streams",
     "A stream is one independent audio channel, or one item of a batch. A path holds as many "
     "streams in real time as it finishes within one period, in 99 periods of 100.",
     streams_plot,
     [](const ReportedRun& run, Page& page) { write_streams_table(*run.overview, page); }},
    layers_section<true>,
    layers_section<false>,
    {"size", "Time against size",
     "An offload pays a fixed cost on every call, so it needs enough work in a call to win that "
     "back.",
     size_plot,
     [](const ReportedRun& run, Page& page) { write_crossover_table(*run.overview, page); }},
    {"winner", "The winner over size and batch",
     "The best CPU path against the best offload. It is too close to call where the 90% "
     "interval of their ratio includes 1.",
     winner_plot, nullptr},
    {"breakdown", "Where an offload's time goes",
     "The fastest offload that launches a kernel for each call.", breakdown_plot,
     [](const ReportedRun& run, Page& page) {
       write_breakdown_table(split_calls(*run.overview), page);
     }},
    {"transfer", "Transfers, and which modes share memory",
     "To tell whether a mode shares memory, a buffer is passed to the device and back with only a "
     "few words touched. That time hardly grows with the size unless the driver copies.",
     transfer_plot,
     [](const ReportedRun& run, Page& page) { write_sharing_table(run.overview->sharing, page); }},
    {"validation", "How far to trust the model",
     "Each case is predicted by a fit that saw no case of its shape.", validation_plot,
     [](const ReportedRun& run, Page& page) {
       Validation shown = *run.fitted.validation;
       if (!run.overview->question.workload.is_lpcnet) shown.lpcnet = {};
       write_accuracy_table(shown, page);
     }},
});

ReportedRun judge(const FittedRun& run, const ReportOptions& options) try {
  Question question = options.question;
  if (options.launches_only) question.usage = launches_only(run.profile, question.usage);
  Overview overview(run.profile, question);
  Wording answer = workload_wording(
      overview, run.validation ? run.validation->warnings(overview.formats) : Notes());
  return {run, std::move(overview), std::move(answer)};
} catch (const InputError& error) {
  const std::string reason = fmt::format("The workload cannot be judged: {}.", error.what());
  return {run, {}, {machine_text(run.profile), "Too little was measured for a verdict.", reason}};
}

// A plot of one run has its finding for a title. Side by side, each run has its own.
std::vector<Figure> figures_of(const std::vector<ReportedRun>& runs) {
  std::vector<Figure> figures;
  for (const ReportSection& section : report_sections) {
    Figure figure{std::string(section.name), std::string(section.title), {}};
    for (const ReportedRun& run : runs) {
      Plot plot = run.overview ? section.plot(run) : Plot{};
      if (plot.panels.empty()) continue;
      if (plot.title.ends_with('.')) plot.title.pop_back();
      if (runs.size() == 1) figure.title = std::exchange(plot.title, run.answer.machine);
      if (runs.size() > 1) plot.title = shortened(run.fitted.name, 40) + ": " + plot.title;
      figure.groups.push_back(std::move(plot));
    }
    if (!figure.groups.empty()) figures.push_back(std::move(figure));
  }
  return figures;
}

// The machine, what could not run on it, and what the run and the reader left out.
void write_run_tables(const FittedRun& run, Page& page) {
  Page::Rows facts = machine_rows(run.results.machine);
  facts.push_back({"cases measured", count_text(std::ssize(run.results.measurements))});
  page.table(facts);
  Page::Rows unsupported = {{"path that could not run", "reason"}};
  for (const auto& [path, reason] : run.results.unsupported) unsupported.push_back({path, reason});
  page.table(unsupported);
  Notes notes(run.results.notes.size());
  std::ranges::transform(run.results.notes, notes.begin(), [](auto& note) { return note.second; });
  for (const std::string& warning : run.results.warnings) {
    // A warning starts with the file's path, which is local.
    const std::size_t name = warning.rfind("results.json: ");
    if (name != std::string::npos) notes.push_back(warning.substr(name));
  }
  page.bullets(notes);
}

void write_page(const std::vector<ReportedRun>& runs, const std::vector<Figure>& figures,
                const std::filesystem::path& folder, std::string_view explorer,
                std::string_view why_no_plots, Page& page) {
  const bool single = runs.size() == 1;
  page.heading(1, single ? "breakeven: " + runs.front().answer.machine
                         : fmt::format("breakeven: {} runs side by side", runs.size()));
  write_changes(runs, page);
  if (!single) write_comparison_table(runs, page);
  for (const ReportedRun& run : runs) {
    if (!single) page.heading(2, run.fitted.name + ": " + run.answer.machine);
    page.paragraph(run.answer.reason, run.answer.conclusion);
    page.explorer(explorer);
    // The controls may have moved on to another question.
    if (!explorer.empty()) page.heading(2, "More on " + subject_text(run.overview->question));
    page.bullets(run.answer.bullets());
  }
  if (!why_no_plots.empty()) page.paragraph(why_no_plots, "The plots are missing:");
  for (const ReportSection& section : report_sections) {
    const auto figure = std::ranges::find(figures, section.name, &Figure::name);
    if (figure == figures.end()) continue;
    const bool is_about_machine = !is_among(section.name, {"streams", "layers", "workload"});
    page.heading(2, section.title, is_about_machine);
    page.paragraph(section.introduction);
    if (why_no_plots.empty()) page.image(figure->title, folder / (figure->name + ".png"));
    if (single && section.tables != nullptr) section.tables(runs.front(), page);
  }
  for (const ReportedRun& run : runs) {
    if (!run.overview || run.fitted.profile.data().formats().size() < 2) continue;
    page.heading(2, single ? "Weight formats" : run.fitted.name + ": weight formats", true);
    write_format_tables(run.fitted.profile, run.overview->ordinary, page);
  }
  if (single) {
    page.heading(2, "The run", true);
    write_run_tables(runs.front().fitted, page);
  }
}

std::string summary_text(const std::vector<ReportedRun>& runs, const std::filesystem::path& file,
                         bool verbose) {
  const std::string footer = "Report, with plots and all the tables: " + file.string();
  if (runs.size() == 1 && !verbose) return short_answer_text(runs.front().answer, footer);
  Page page;
  for (const ReportedRun& run : runs) {
    const std::string name = runs.size() == 1 ? "" : run.fitted.name + ": ";
    page.paragraph(run.answer.conclusion, name + run.answer.machine);
    if (!verbose || !run.overview) continue;
    page.paragraph(run.answer.reason);
    page.bullets(run.answer.bullets());
    write_workload_tables(*run.overview, page);
    if (run.fitted.validation) write_accuracy_table(*run.fitted.validation, page);
  }
  write_changes(runs, page);
  page.paragraph(footer);
  return page.text();
}

}  // namespace

FittedRun::FittedRun(std::string folder_name, Results measured)
    : name(std::move(folder_name)), results(std::move(measured)), profile(fit_profile(results)) {
  try {
    validation = validate(results);
  } catch (const InputError&) {
    validation.reset();  // There are too few shapes to hold any out.
  }
}

int WrittenReport::show() const {
  fmt::print("{}", summary);
  return plots_failed ? 1 : 0;
}

WrittenReport write_report(const std::vector<FittedRun>& runs, const std::filesystem::path& folder,
                           const ReportOptions& options) {
  require(!runs.empty() && runs.size() <= max_compared_runs, "a report takes 1 to {} runs, not {}",
          max_compared_runs, runs.size());
  std::vector<ReportedRun> judged;
  judged.reserve(runs.size());
  for (const FittedRun& run : runs) judged.push_back(judge(run, options));
  const std::vector<Figure> figures = figures_of(judged);
  std::string explorer;
  if (const auto& overview = judged.front().overview; overview && runs.size() == 1) {
    const std::filesystem::path stored = folder / "profile.json";
    explorer = profile_explorer(
        *overview, options,
        is_own_file(stored) && read_file(stored) == profile_json(overview->profile));
  }
  WrittenReport report =
      write_with_plots(folder, figures, options.svg, [&](Page& page, std::string_view why) {
        write_page(judged, figures, folder, explorer, why, page);
      });
  report.summary = summary_text(judged, report.file, options.verbose);
  return report;
}

std::vector<std::string> fitted_run_files() {
  std::vector<std::string> names = {"profile.json", "report.md", "report.html"};
  for (const ReportSection& section : report_sections)
    names.push_back(fmt::format("{}.png", section.name));
  return names;
}

}  // namespace breakeven
