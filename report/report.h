// report.md, report.html and their plots, for one run, several side by side, or two versions.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "breakeven/profile.h"
#include "breakeven/results.h"
#include "model/advise/size_answer.h"
#include "model/fit/validate.h"
#include "report/answer.h"
#include "report/plots/plotter.h"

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

/// Writes the report and its plots into `folder`, creating it. Several runs are compared side by
/// side. Each file is replaced atomically, and the text is written even where plots cannot be.
WrittenReport write_report(const std::vector<FittedRun>& runs, const std::filesystem::path& folder,
                           const ReportOptions& options = {});

/// The files that `run` may write beside results.json.
std::vector<std::string> fitted_run_files();

/// How each path's time changed from the first run to each other.
void write_changes(const std::vector<ReportedRun>& runs, Page& page);

/// A column for each run.
void write_comparison_table(const std::vector<ReportedRun>& runs, Page& page);

// For two versions over a size.
std::string size_answer_json(const SizeAnswer& answer);
std::string size_answer_text(const SizeAnswer& answer);
WrittenReport write_size_report(const SizeAnswer& answer, const std::filesystem::path& folder,
                                const ReportOptions& options = {});

}  // namespace breakeven
