// report.md, report.html and their plots, for one run, several side by side, or two versions.
#pragma once

#include <functional>

#include "breakeven/profile.h"
#include "model/advise/size_answer.h"
#include "model/fit/validate.h"
#include "report/answer.h"
#include "report/plots/figure.h"

namespace breakeven {

/// More would not be legible side by side.
inline constexpr std::size_t max_compared_runs = 12;

/// What was measured and fitted on one machine and device.
struct FittedRun {
  /// Throws InputError where there are too few cases to fit.
  FittedRun(std::string folder_name, Results measured);

  std::string name;
  Results results;
  Profile profile;
  /// Empty where there are too few shapes to hold any out.
  std::optional<Validation> validation;
};

/// A run, and what it says on the report's question.
struct ReportedRun {
  const FittedRun& fitted;
  /// Empty where the run has too little data to judge the workload.
  std::optional<Overview> overview;
  Wording answer;
};

struct ReportOptions {
  Question question;
  /// Leaves out the persistent kernel.
  bool launches_only = false;
  /// Writes each plot as SVG as well as PNG.
  bool svg = false;
  /// Puts the tables into `WrittenReport::summary` too.
  bool verbose = false;
  /// For the commands that the page shows: the results' file, without its folder, and what follows
  /// --workload for the question's workload.
  std::string results_file = "results.json";
  std::vector<std::string> workload_words = {results_file};
};

struct WrittenReport {
  std::filesystem::path file;
  /// The report's opening, for a terminal.
  std::string summary;
  /// Drawing the plots went wrong. A missing matplotlib is not a failure.
  bool plots_failed = false;

  /// Prints the summary, and returns the exit status.
  [[nodiscard]] int show() const;
};

/// Writes the report and its plots into `folder`, creating it. Several runs are compared side by
/// side. Each file is replaced atomically, and the text is written even where plots cannot be.
WrittenReport write_report(const std::vector<FittedRun>& runs, const std::filesystem::path& folder,
                           const ReportOptions& options = {});

/// The files that `run` may write beside results.json.
std::vector<std::string> fitted_run_files();

// For two versions over a size.
std::string size_answer_json(const SizeAnswer& answer);
std::string size_answer_text(const SizeAnswer& answer);
WrittenReport write_size_report(const SizeAnswer& answer, const std::filesystem::path& folder,
                                const ReportOptions& options = {});

// The parts of a report.

/// Creates `folder`, and replaces its report.md, report.html and plots: <name>.png, and on request
/// <name>.svg, for each figure. `write` fills a page, and is told why it has no plots, if so;
/// that also goes to standard error.
/// Throws InputError, before it writes, where a user's file is in the way.
WrittenReport write_with_plots(const std::filesystem::path& folder,
                               const std::vector<Figure>& figures, bool svg,
                               const std::function<void(Page&, std::string_view)>& write);

/// How each path's time changed from the first run to each other.
void write_changes(const std::vector<ReportedRun>& runs, Page& page);

/// A column for each run.
void write_comparison_table(const std::vector<ReportedRun>& runs, Page& page);

// Each plot of a run that has an overview, with its finding for a title.
Plot layers_plot(const ReportedRun& run);
Plot breakdown_plot(const ReportedRun& run);
Plot size_plot(const ReportedRun& run);
Plot winner_plot(const ReportedRun& run);
Plot transfer_plot(const ReportedRun& run);
Plot streams_plot(const ReportedRun& run);
Plot validation_plot(const ReportedRun& run);

/// The JSON that explorer.js chooses from: for the report's own workload, the built-in ones and one
/// matrix. `has_profile` says that profile.json holds this very profile.
std::string profile_explorer(const Overview& overview, const ReportOptions& options,
                             bool has_profile);
/// The same for each size that was measured. `device` is what the offload is called.
std::string size_explorer(const SizeAnswer& answer, const std::string& device,
                          const ReportOptions& options);

}  // namespace breakeven
