// breakeven run: measure, fit, and give the verdict.

#include "bench/schedule/run_folder.h"
#include "bench/schedule/schedule.h"
#include "breakeven/device.h"
#include "cli/model_options.h"
#include "model/fit/fit.h"
#include "model/io/results.h"
#include "report/report.h"
#include "support/files.h"
#include "support/lists.h"
#include "support/require.h"
#include "workloads/files/load.h"

namespace breakeven {
namespace {

struct RunRequest {
  bool quick = false;
  bool persistent = false;
  bool verbose = false;
  std::string device;
  std::string workload = "lpcnet";
  double period_us = 0;
  ModelSizes sizes;
  Formats formats;
  std::string folder;
  std::optional<double> seconds;
};

struct RunOutcome {
  std::filesystem::path folder;
  std::optional<FittedRun> fitted;
  bool failed = false;
  bool interrupted = false;
};

// An empty `folder` is the default one.
RunOutcome measure_and_save(const RunRequest& request, const Workload& workload,
                            const std::string& device, const std::filesystem::path& folder) {
  SupervisorOptions options = run_time_limits(request.quick);
  options.device = device;
  options.persistent = request.persistent;
  options.one_of_all_devices = request.device == "all";
  options.seconds = request.seconds.value_or(options.seconds);
  Supervisor supervisor(options);
  if (supervisor.interrupted())
    throw std::runtime_error("interrupted before anything was measured");

  ResultsLog& log = supervisor.log();
  const RunFolder files(folder.empty() ? default_run_folder(log.context().at("device")) : folder,
                        fitted_run_files());
  log.describe({{run_workload_key, workload_record(workload)}});
  log.mirror_to(files.partial_file());
  Schedule(supervisor, workload, request.formats, request.quick).measure();
  supervisor.finish(request.quick ? "peer libraries and the largest sizes, as in any quick run"
                                  : "");

  RunOutcome outcome{.failed = supervisor.failed(), .interrupted = supervisor.interrupted()};
  if (!outcome.interrupted) {
    supervisor.progress().stage("Fitting and drawing");
    try {
      outcome.fitted.emplace(files.name(), parse_results(log.text(), "this run"));
      // The input was good, so a run that has measured too little to answer it has failed.
      advise(outcome.fitted->profile, workload);
    } catch (const InputError& error) {
      supervisor.progress().clear();
      fmt::print(stderr, "breakeven: there is no verdict: {}\n", error.what());
      outcome.failed = true;
    }
    supervisor.progress().clear();
  }
  outcome.folder = files.save(log, outcome.failed);
  outcome.interrupted = supervisor.interrupted();
  return outcome;
}

RunOutcome run_on_device(const RunRequest& request, const Workload& workload,
                         const std::string& device, const std::filesystem::path& folder) {
  RunOutcome outcome = measure_and_save(request, workload, device, folder);
  if (!outcome.fitted) {
    fmt::print(stderr, "The finished cases are in {}\n",
               printable((outcome.folder / "results.json").string()));
    return outcome;
  }
  save_profile(outcome.fitted->profile, outcome.folder / "profile.json");
  const ReportOptions options{.question = {workload}, .verbose = request.verbose};
  if (write_report({*outcome.fitted}, outcome.folder, options).show() != 0) outcome.failed = true;
  return outcome;
}

// By index.
std::vector<std::string> all_device_names() {
  const auto list = [](const Parent& parent) {
    parent.step("listing the devices");
    for (const PlatformInfo& platform : survey_devices().platforms) {
      for (const DeviceInfo& device : platform.devices) parent.send(printable(device.name) + '\n');
    }
    return 0;
  };
  auto names =
      split_at(call_driver(list, 20, "; --device none measures the CPU alone").output, '\n');
  names.pop_back();
  return names;
}

int run_on_all_devices(const RunRequest& request, const Workload& workload) {
  const std::vector<std::string> names = all_device_names();
  if (names.empty()) return run_on_device(request, workload, "", request.folder).failed ? 1 : 0;

  const std::filesystem::path top = request.folder;
  const std::filesystem::path comparison = top.empty() ? default_run_folder("all") : top;
  if (names.size() > 1) RunFolder::check(comparison, fitted_run_files());
  std::vector<std::filesystem::path> folders;
  std::set<std::string> words;
  for (const std::string& name : names) {
    std::string word = folder_word(name);
    if (!words.insert(word).second) word = fmt::format("{}-{}", folders.size(), word);
    folders.push_back(top.empty() ? default_run_folder(word) : top / word);
    RunFolder::check(folders.back(), fitted_run_files());
  }
  std::vector<FittedRun> runs;
  bool failed = false;
  for (std::size_t index = 0; index < names.size(); ++index) {
    fmt::print(stderr, "Device {}: {}\n", index, names[index]);
    RunOutcome outcome = run_on_device(request, workload, std::to_string(index), folders[index]);
    if (outcome.interrupted) return 1;
    failed = failed || outcome.failed;
    if (outcome.fitted) runs.push_back(std::move(*outcome.fitted));
    if (names.size() > 1) fmt::print("\n");
    std::fflush(stdout);
  }
  if (runs.size() > 1) {
    const RunFolder folder(comparison, fitted_run_files());
    if (write_report(runs, folder.make_room(failed), {.question = {workload}}).show() != 0)
      return 1;
  }
  return failed ? 1 : 0;
}

int run_as_requested(const RunRequest& request) {
  const double seconds = request.seconds.value_or(1);
  require(seconds >= 1 && seconds <= 86400, "--seconds must be from 1 to 86400, not {}", seconds);
  const Workload workload = load_workload(request.workload, request.period_us, {request.sizes});
  if (!workload.is_model()) require_memory(workload);
  if (request.device == "all") return run_on_all_devices(request, workload);
  return run_on_device(request, workload, request.device, request.folder).failed ? 1 : 0;
}

}  // namespace

void add_run(Command parent) {
  Command command = parent.subcommand(
      "run", "Measure this machine, fit the model and give the verdict, within 3 minutes",
      {"breakeven run --quick", "breakeven run --persistent -o results/my-server",
       "breakeven run --workload layers.csv", "breakeven run --device all"});
  const auto request = std::make_shared<RunRequest>();
  command.flag("--quick", request->quick,
               "Take at most 30 seconds: fewer shapes, and no peer libraries");
  command.option("--device", request->device,
                 "An index or a part of a name from 'breakeven devices', 'none', or 'all' for each "
                 "in turn (default: the best GPU)");
  command.option("--workload", request->workload,
                 "'lpcnet' (the default), another built-in workload, a CSV file of layers or an "
                 "ONNX model to time too");
  declare_period(command, request->period_us);
  declare_dim(command, request->sizes);
  command.repeated(
      "--dtype", "TYPE,...",
      [request](const std::string& list) { add_formats(request->formats, list); },
      fmt::format("Weight types to measure beside float32, int8 and the workload's: {}",
                  format_names()));
  command.flag("--persistent", request->persistent, "Also measure the persistent kernel");
  command.flag("--verbose", request->verbose, "Print the tables behind the answer too");
  command.option("--seconds", request->seconds,
                 "Measure for at most this long instead; the fit and the plots come on top");
  command.option(
      "-o,--output", request->folder,
      "The folder for results.json, profile.json and the report (default: results/<cpu>-<device>)");
  command.action([request] { return run_as_requested(*request); });
}

}  // namespace breakeven
