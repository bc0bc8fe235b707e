// breakeven report: report.md and its plots from the folders that `run` left.
#include "report/report.h"

#include <fmt/format.h>

#include <memory>

#include "breakeven/error.h"
#include "cli/command.h"
#include "model/fit/fit.h"
#include "support/files.h"
#include "workloads/files/load.h"

namespace breakeven {
namespace {

struct ReportArguments {
  std::vector<std::string> folders;
  std::string output;
  std::string workload = "lpcnet";
  bool svg = false;
};

// Fitted afresh, so that the curves belong to the points beside them whatever profile.json holds.
FittedRun fit_folder(const std::filesystem::path& folder) {
  Results results = read_results({folder});
  for (const std::string& warning : results.warnings) fmt::print(stderr, "warning: {}\n", warning);
  try {
    const Profile profile = fit_profile(results);
    FittedRun run{std::move(results), profile, std::nullopt};
    try {
      run.validation = validate(run.results);
    } catch (const InputError&) {
      return run;  // The report says that there are too few shapes to hold any out.
    }
    return run;
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", folder.string(), error.what()));
  }
}

std::filesystem::path report_folder(const ReportArguments& arguments) {
  if (!arguments.output.empty()) return arguments.output;
  if (arguments.folders.size() > 1) return "comparison";
  std::filesystem::path given = arguments.folders.front();
  if (std::filesystem::is_directory(given)) return given;
  return given.has_parent_path() ? given.parent_path() : ".";
}

int make_report(const ReportArguments& arguments) {
  if (arguments.folders.size() > max_compared_runs) {
    throw InputError(fmt::format("{} folders are over the limit of {} side by side",
                                 arguments.folders.size(), max_compared_runs));
  }
  const ReportOptions options{load_workload(arguments.workload), arguments.svg};
  std::vector<FittedRun> runs;
  runs.reserve(arguments.folders.size());
  for (const std::string& folder : arguments.folders) runs.push_back(fit_folder(folder));
  const WrittenReport written = write_report(runs, report_folder(arguments), options);
  fmt::print("{}\nThe report is {}\n", written.verdict, printable(written.file.string()));
  if (!written.warning.empty()) fmt::print(stderr, "warning: {}\n", written.warning);
  return written.plots_failed ? 1 : 0;
}

}  // namespace

void add_report(Command parent) {
  Command command = parent.subcommand(
      "report", "Write report.md and its plots for a run, or compare several runs side by side",
      {"breakeven report results/laptop --svg",
       "breakeven report results/laptop results/server -o comparison"});
  const auto arguments = std::make_shared<ReportArguments>();
  command.option("DIR", arguments->folders, "Folders that hold a results.json",
                 Command::Need::required);
  command.option("-o,--output", arguments->output,
                 "The folder to write to (default: DIR itself, or ./comparison for several)");
  command.option("--workload", arguments->workload,
                 "What the verdict is about: lpcnet (default) or a CSV file of layers");
  command.flag("--svg", arguments->svg, "Write the plots as SVG too");
  command.action([arguments] { return make_report(*arguments); });
}

}  // namespace breakeven
