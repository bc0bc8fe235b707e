// The command line of bench.
#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "bench/timing/program.h"
#include "breakeven/error.h"
#include "cases/workload.h"
#include "support/process/command.h"
#include "support/require.h"
#include "workloads/files/load.h"

namespace breakeven {
namespace {

using Text = const std::string&;
using ReadValue = std::function<void(Text)>;

std::vector<std::string> flag_parts(std::string text, char separator) {
  std::erase(text, ' ');
  return split_at(text, separator);
}

int flag_count(Text text) {
  const auto count = decimal_number<std::int64_t>(text);
  require(count >= 1, "it must be at least 1, not {}", count);
  require(count <= Shape::max_dimension, "{} is over the limit of {}", count, Shape::max_dimension);
  return static_cast<int>(count);
}

template <typename Value, typename Parse = std::identity>
ReadValue into(Value& value, Parse parse = {}) {
  return [&value, parse](Text text) { value = parse(text); };
}

// For a list with commas, which may be given several times.
template <typename Value, typename Parse>
ReadValue each_into(std::vector<Value>& values, Parse parse) {
  return [&values, parse](Text text) {
    for (Text part : flag_parts(text, ',')) values.push_back(parse(part));
  };
}

double flag_seconds(Text text) {
  const auto seconds =
      decimal_number<double>(text.ends_with('s') ? text.substr(0, text.size() - 1) : text);
  require(seconds >= 0, "a time cannot be negative");
  return seconds;
}

std::string one_of(Text text, const std::set<std::string>& choices) {
  if (choices.contains(text)) return text;
  throw InputError(fmt::format("expected one of {}", fmt::join(choices, ", ")));
}

Shape flag_shape(std::string text, bool sparse) {
  for (const std::string_view times : {"X", "×"}) {
    if (const auto at = text.find(times); at != std::string::npos)
      text.replace(at, times.size(), 1, 'x');
  }
  const auto parts = flag_parts(text, ':');
  const auto sides = flag_parts(parts[0], 'x');
  if (sides.size() != 2 || parts.size() > 2 || (sparse && parts.size() != 2)) {
    throw InputError(sparse ? "expected ROWSxCOLS:DENSITY, such as 1152x384:0.1"
                            : "expected ROWSxCOLS or ROWSxCOLS:STRIDE, such as 1152x128");
  }
  const auto rows = decimal_number<std::int64_t>(sides[0]);
  const auto cols = decimal_number<std::int64_t>(sides[1]);
  if (sparse) return Shape::sparse(rows, cols, decimal_number<double>(parts[1]));
  return Shape::dense(rows, cols,
                      parts.size() == 2 ? decimal_number<std::int64_t>(parts[1]) : rows);
}

void add_workload(Text name_or_file, Flags& flags) {
  std::vector<NetworkId>& networks = flags.networks;
  const NetworkId network =
      network_id(products_of(load_workload(name_or_file, flags.period_us, {flags.sizes})));
  const auto namesake = std::ranges::find(networks, network);
  require(namesake == networks.end() ||
              steps_text(*namesake->workload) == steps_text(*network.workload),
          "another workload is called {} too; rename one", network.name);
  networks.push_back(network);
}

// Each can come from the environment too, in upper case. A value that the library would answer
// with its help and exit status 0 is checked here first.
void declare_library_flags(Command& command, Flags& flags) {
  const auto value = [&](Text name, Text kind, const ReadValue& read, Text help) {
    command.repeated("--benchmark_" + name, kind, read, help);
    command.from_environment("--benchmark_" + name);
  };
  const auto on_off = [&](Text name, bool& setting, Text help) {
    command.flag("--benchmark_" + name, setting, help);
    command.from_environment("--benchmark_" + name);
  };
  const auto format = [](Text text) { return one_of(text, {"console", "json", "csv"}); };
  const auto time_unit = [](Text text) { return one_of(text, {"ns", "us", "ms", "s"}); };
  const auto min_time = [&](Text text) {
    flags.iterations.reset();
    if (!text.ends_with('x')) flags.min_seconds = flag_seconds(text);
    if (text.ends_with('x')) flags.iterations = flag_count(text.substr(0, text.size() - 1));
  };
  const auto add_context = [&](Text text) {
    for (Text pair : flag_parts(text, ',')) {
      require(flag_parts(pair, '=').size() == 2, "expected KEY=VALUE,KEY=VALUE");
    }
    flags.context += (flags.context.empty() ? "" : ",") + text;
  };
  value("filter", "REGEX", into(flags.filter), "Only the cases that match");
  on_off("list_tests", flags.list, "List the cases, and time none");
  value("min_time", "0.1|0.1s|100x", min_time, "Seconds or calls of a repetition (default: 0.05)");
  value("min_warmup_time", "SECONDS", into(flags.warm_up_seconds, flag_seconds),
        "Untimed calls first");
  value("repetitions", "N", into(flags.repetitions, flag_count), "Of each case");
  on_off("enable_random_interleaving", flags.interleave, "Take the repetitions in random order");
  value("format", "console|json|csv", into(flags.format, format), "Of the output");
  value("out", "FILE", into(flags.out), "Write the results here too");
  value("out_format", "json|console|csv", into(flags.out_format, format), "Of that file");
  on_off("report_aggregates_only", flags.report_aggregates_only, "Leave out single repetitions");
  on_off("display_aggregates_only", flags.display_aggregates_only, "The same, but not in the file");
  value("time_unit", "ns|us|ms|s", into(flags.time_unit, time_unit),
        "Of the times (default: ns on the console, us in JSON and CSV)");
  value("context", "KEY=VALUE,...", add_context, "Add to the context");
  value("color", "auto|true|false", into(flags.color), "Of the console's output");
}

void declare_flags(Command& command, Flags& flags) {
  const auto add_dense = [&](Text text) { flags.shapes.push_back(flag_shape(text, false)); };
  const auto add_sparse = [&](Text text) { flags.shapes.push_back(flag_shape(text, true)); };
  command.repeated("--shape", "ROWSxCOLS[:STRIDE]", add_dense,
                   "This dense shape instead of the default cases; repeatable");
  command.repeated("--sparse", "ROWSxCOLS:DENSITY", add_sparse, "The same for a sparse shape");
  // Options are read in the order in which they are declared, so this one is known to the next.
  command.repeated("--period", "TIME", into(flags.period_us, time_in_us), period_help);
  command.repeated(
      "--dim", "NAME=N", [&](Text text) { add_model_size(text, flags.sizes); }, dim_help);
  command.repeated(
      "--workload", "NAME|FILE", [&](Text text) { add_workload(text, flags); },
      "This network instead of the default cases, its layers in order; repeatable");
  command.repeated(
      "--dtype", "TYPE,...", [&](Text text) { add_formats(flags.formats, text); },
      fmt::format("The weights of the shapes and of the sweep: {} (default: float32)",
                  format_names()));
  command.repeated("--batch", "N,...", each_into(flags.batches, flag_count),
                   "Batch sizes (default: 1)");
  command.repeated("--streams", "N,...", each_into(flags.streams, flag_count),
                   "Stream counts for --workload, or else for lpcnet_frame (default: 1)");
  command.repeated("--pace-us", "N,...", each_into(flags.paces_us, flag_count),
                   "Also time calls that start N microseconds apart");
  command.repeated(
      "--working-set", "SIZE,...", each_into(flags.working_sets, size_in_bytes),
      "Also time products that go through this many bytes of copies of their weights, as 200M");
  command.repeated("--cores", "N,...", each_into(flags.cores, flag_count),
                   "Also time the threaded paths on at most N threads");
  command.flag(
      "--sweep", flags.sweep,
      "Add the grid that 'breakeven fit' needs, by default in 5 interleaved repetitions of 2 ms");
  command.repeated("--device", "INDEX|NAME|none", into(flags.device),
                   "Default: the best GPU, else any OpenCL device, else none");
  command.flag("--persistent", flags.persistent, "Also time the persistent kernel");
  command.repeated("--supervisor", "", into(flags.supervisor, decimal_number<std::int64_t>), "");
  command.repeated("--user-kernel", "", into(flags.user_kernel), "");
  declare_library_flags(command, flags);
  command.keep_unknown(flags.unknown);
}

// Fills in defaults, and hands the rest to Google Benchmark.
void finish_flags(const Command& command, Flags& flags, char* program) {
  if (flags.sweep) {
    if (!command.given("--benchmark_min_time")) flags.min_seconds = 0.002;
    if (!command.given("--benchmark_repetitions")) flags.repetitions = 5;
    if (!command.given("--benchmark_enable_random_interleaving")) flags.interleave = true;
  }
  if (flags.batches.empty()) flags.batches = {1};
  require(flags.formats.empty() || flags.networks.empty() || !flags.shapes.empty() || flags.sweep,
          "--dtype does not apply to --workload, whose layers have their own types");
  require(flags.period_us <= 0 || !flags.networks.empty(), "--period goes with --workload");
  if (flags.formats.empty()) flags.formats = {&float32_format()};
  // These override the environment's settings, which the library has read too.
  std::vector<std::string> settings = {
      "--benchmark_out=",
      "--benchmark_list_tests=false",
      "--benchmark_min_warmup_time=0",
      "--benchmark_report_aggregates_only=false",
      "--benchmark_display_aggregates_only=false",
      "--benchmark_format=" + flags.format,
      "--benchmark_color=" + (flags.color.empty() ? "auto" : flags.color),
      fmt::format("--benchmark_enable_random_interleaving={}", flags.interleave)};
  if (!flags.time_unit.empty()) settings.push_back("--benchmark_time_unit=" + flags.time_unit);
  if (!flags.context.empty()) settings.push_back("--benchmark_context=" + flags.context);
  append(flags.unknown, settings);
  std::vector<char*> words = {program};
  for (std::string& word : flags.unknown) words.push_back(word.data());
  int count = static_cast<int>(words.size());
  words.push_back(nullptr);
  benchmark::Initialize(&count, words.data());
  if (count > 1) throw InputError(fmt::format("unknown flag '{}' (see --help)", words[1]));
}

}  // namespace

int bench_main(int argc, char** argv, const Catalog& entries) {
  Flags flags;
  const auto declare = [&](Command command) {
    declare_flags(command, flags);
    command.action([&, command] {
      finish_flags(command, flags, argv[0]);
      if (!flags.supervisor) return run_standalone(flags, entries);
      serve_supervisor(flags, entries);
      return 0;
    });
  };
  return run_command_line(
      "breakeven-bench",
      "Times matrix-vector kernels on every CPU and offload path, copies and waits included.\n"
      "With no flag: LPCNet's shapes, one frame of it, and the launch, transfer and sharing "
      "cases.\n"
      "Google Benchmark's other flags work too.",
      {"breakeven-bench --benchmark_filter=rows:1152",
       "breakeven-bench --shape=1024x1024 --batch=1,16 --benchmark_repetitions=5",
       "breakeven-bench --streams=1,64 --benchmark_filter=lpcnet_frame",
       "breakeven-bench --workload=layers.csv --streams=1,64",
       "breakeven-bench --sweep --benchmark_out=results.json"},
      argc, argv, declare);
}

}  // namespace breakeven
