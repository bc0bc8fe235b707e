// breakeven report: the report and its plots from the folders that `run` left.
#include "report/report.h"

#include <algorithm>
#include <memory>

#include "cli/model_options.h"
#include "support/files.h"
#include "support/require.h"

namespace breakeven {
namespace {

struct ReportArguments {
  std::vector<std::string> folders;
  std::string output;
  std::string workload;
  UsageOptions usage;
  std::optional<std::int64_t> streams;
  ReportOptions options;
};

// The last part of its path, or as many as tell it from the others. A report is for sharing, so it
// holds no more of a local path than that.
std::string run_name(const std::string& given, const std::vector<std::string>& all) {
  const auto tail = [](const std::string& path, int parts) {
    std::filesystem::path whole =
        std::filesystem::weakly_canonical(std::filesystem::absolute(path));
    if (whole.filename() == "results.json") whole = whole.parent_path();
    std::filesystem::path start = whole;
    while (parts-- > 0) start = start.parent_path();
    return whole.lexically_relative(start).string();
  };
  int parts = 1;
  const auto is_namesake = [&](const std::string& other) {
    return other != given && tail(other, parts) == tail(given, parts);
  };
  while (parts < 4 && std::ranges::any_of(all, is_namesake)) ++parts;
  return tail(given, parts);
}

std::filesystem::path report_folder(const ReportArguments& arguments) {
  if (!arguments.output.empty()) return arguments.output;
  if (arguments.folders.size() > 1) return "comparison";
  std::filesystem::path given = arguments.folders.front();
  if (std::filesystem::is_directory(given)) return given;
  return given.has_parent_path() ? given.parent_path() : ".";
}

// That of the first run. The earliest results do not name theirs, and only their plot tells of it.
Workload workload_of_run(const ReportArguments& arguments, const Results& results) {
  const std::filesystem::path plot =
      file_or_within(arguments.folders.front(), "results.json").replace_filename("workload.png");
  require(results.workload || !std::filesystem::exists(plot),
          "{} was measured for a workload that its results do not name; give it with --workload, "
          "such as --workload lpcnet",
          arguments.folders.front());
  return arguments.usage.changed(results.workload.value_or(lpcnet_workload()));
}

// A file without its folder, and so that no option or built-in workload has its name.
std::string local_name(const std::filesystem::path& file) {
  return file.filename() == "results.json" ? file.filename() : "." / file.filename();
}

std::vector<std::string> workload_words(const ReportArguments& arguments, const Results& results,
                                        const std::string& results_file) {
  const auto& [given, usage] = std::tie(arguments.workload, arguments.usage);
  std::vector<std::string> words = {std::filesystem::is_regular_file(given) ? local_name(given)
                                                                            : given};
  // Another run's results must not be taken for these.
  if (words[0] == results_file) words[0] = "./" + run_name(given, {}) + "/results.json";
  if (given.empty()) words = {results.workload ? results_file : "lpcnet"};
  for (const auto& [name, size] : given.empty() ? ModelSizes() : usage.sizes)
    words.push_back(fmt::format("--dim={}={}", name, size));
  if (usage.period_us > 0) words.push_back(fmt::format("--period={}us", usage.period_us));
  if (usage.dtype != nullptr)
    words.insert(words.end(), {"--dtype", std::string(usage.dtype->name)});
  return words;
}

int make_report(const ReportArguments& arguments) {
  require(arguments.folders.size() <= max_compared_runs,
          "{} folders are over the limit of {} side by side", arguments.folders.size(),
          max_compared_runs);
  ReportOptions options = arguments.options;
  options.question.usage = arguments.usage.usage();
  options.question.streams = checked_count("--streams", arguments.streams.value_or(1));
  options.launches_only = arguments.usage.no_resident;
  if (!arguments.workload.empty())
    options.question.workload = arguments.usage.sweep(arguments.workload, false).by_size.at(0);
  options.results_file = local_name(file_or_within(arguments.folders.front(), "results.json"));
  std::vector<FittedRun> runs;
  runs.reserve(arguments.folders.size());
  for (const std::string& folder : arguments.folders) {
    Results results = load_results({folder});
    if (const auto sizes = answer_sizes(results)) {
      if (arguments.folders.size() > 1)
        throw InputError(folder + " times two versions of one work, and is reported by itself");
      return write_size_report(*sizes, report_folder(arguments), options).show();
    }
    try {
      // Fitted afresh, so that the curves belong to their points whatever profile.json holds.
      runs.emplace_back(run_name(folder, arguments.folders), std::move(results));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", folder, error.what()));
    }
  }
  if (arguments.workload.empty())
    options.question.workload = workload_of_run(arguments, runs.front().results);
  options.workload_words = workload_words(arguments, runs.front().results, options.results_file);
  return write_report(runs, report_folder(arguments), options).show();
}

}  // namespace

void add_report(Command parent) {
  Command command = parent.subcommand(
      "report", "Write report.html, report.md and the plots for a run, or compare several runs",
      {"breakeven report results/laptop --streams 256 --svg",
       "breakeven report results/laptop/previous results/laptop -o comparison"});
  const auto arguments = std::make_shared<ReportArguments>();
  command.option("DIR", arguments->folders, "Folders that hold a results.json",
                 Command::Need::required);
  command.option("-o,--output", arguments->output,
                 "The folder to write to (default: DIR itself, or ./comparison for several)");
  command.option("--workload", arguments->workload,
                 "What the verdict is about: a built-in workload, a CSV file or an ONNX model "
                 "(default: the run's own)");
  declare_period(command, arguments->usage.period_us);
  declare_dim(command, arguments->usage.sizes);
  command.option("--streams", arguments->streams, "Streams of the workload, batched (default: 1)");
  arguments->usage.declare(command);
  command.flag("--verbose", arguments->options.verbose, "Print the tables too");
  command.flag("--svg", arguments->options.svg, "Write the plots as SVG too");
  command.action([arguments] { return make_report(*arguments); });
}

}  // namespace breakeven
