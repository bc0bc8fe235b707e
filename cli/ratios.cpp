// breakeven ratios: our kernels against the peer libraries and their speed targets.
#include <algorithm>
#include <functional>

#include "bench/ratios/scores.h"
#include "bench/schedule/run_folder.h"
#include "bench/supervise/supervisor.h"
#include "cli/command.h"
#include "model/io/results.h"
#include "support/files.h"
#include "support/own_files.h"
#include "support/require.h"

namespace breakeven {
namespace {

struct RatiosOptions {
  std::string stored;
  std::string device;
  bool persistent = false;
  std::string output;
};

int print_stored_ratios(const RatiosOptions& options) {
  require(
      options.device.empty() && !options.persistent && options.output.empty(),
      "{} is a stored run, so --device, --persistent and -o do not apply; leave it out to measure",
      printable(options.stored));
  const Results results = read_results({options.stored});
  for (const std::string& warning : results.warnings) fmt::print(stderr, "warning: {}\n", warning);
  for (const auto& note : results.notes) fmt::print(stderr, "note: {}\n", printable(note.second));
  fmt::print("{}", ratios_text(results));
  return 0;
}

int measure_ratios(const RatiosOptions& options) {
  require_replaceable(options.output, FileKind::results);
  Supervisor supervisor(
      {.device = options.device, .persistent = options.persistent, .seconds = 300});
  ResultsLog& log = supervisor.log();
  // Only a run that succeeds may replace an earlier one.
  std::error_code missing;
  const bool replaces = std::filesystem::is_regular_file(options.output, missing);
  const std::string file = replaces ? options.output + ".partial" : options.output;
  require_replaceable(file, FileKind::results);
  if (replaces) set_aside(file);
  if (!file.empty()) log.mirror_to(file);

  const auto can_run = [&](const Case& id) {
    const CatalogEntry* entry = find_entry(supervisor.paths(), id.operation, id.path);
    return entry != nullptr && runs_formats(*entry, id);
  };
  const auto type = log.context().find("device_type");
  const bool has_gpu = type != log.context().end() && type->second == "gpu";
  // Many short repetitions, since a round trip's time moves in steps from one moment to the next.
  Effort effort{
      .repetitions = 15, .seconds = 0.002, .counters_in_every_row = false, .essential = true};
  Cases cases = ratio_cases(can_run, has_gpu);
  const auto tails = std::ranges::stable_partition(cases, std::not_fn(needs_p99));
  supervisor.measure("ours and the peers", {cases.begin(), tails.begin()}, effort);
  effort.least_calls = 7;
  supervisor.measure("real time", {tails.begin(), tails.end()}, effort);
  supervisor.finish();
  if (replaces && supervisor.failed()) {
    fmt::print(stderr, "The earlier run in {} is kept, since this one failed. This one is in {}.\n",
               printable(options.output), printable(file));
  } else if (replaces) {
    require_replaceable(options.output, FileKind::results);
    write_file_atomically(options.output, log.text());
    std::filesystem::remove(file);
  }

  if (log.records().empty()) throw std::runtime_error("nothing was measured");
  fmt::print("{}", ratios_text(parse_results(log.text(), "this run")));
  return supervisor.failed() ? 1 : 0;
}

}  // namespace

void add_ratios(Command parent) {
  Command command = parent.subcommand(
      "ratios", "Compare breakeven's kernels with the peer libraries, and with their speed targets",
      {"breakeven ratios --persistent -o peers.json", "breakeven ratios peers.json"});
  const auto options = std::make_shared<RatiosOptions>();
  command.option("FILE", options->stored, "Print this stored run instead of measuring");
  command.option("--device", options->device, "INDEX, NAME or none (default: the best GPU)");
  command.flag("--persistent", options->persistent, "Also measure the persistent kernel");
  command.option("-o,--output", options->output, "Keep the measurements in this JSON file");
  command.action([options] {
    return options->stored.empty() ? measure_ratios(*options) : print_stored_ratios(*options);
  });
}

}  // namespace breakeven
