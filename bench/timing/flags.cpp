#include "bench/timing/flags.h"

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "bench/timing/program.h"
#include "breakeven/error.h"
#include "cases/workload.h"
#include "support/process/command.h"
#include "workloads/files/load.h"

namespace breakeven {
namespace {

using Text = const std::string&;
using ReadValue = std::function<void(Text)>;

std::vector<std::string> split_at(Text text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (c == separator) {
      parts.emplace_back();
    } else if (c != ' ') {
      parts.back() += c;
    }
  }
  return parts;
}

int flag_count(Text text) {
  const auto count = decimal_number<std::int64_t>(text);
  if (count < 1) throw InputError(fmt::format("it must be at least 1, not {}", count));
  if (count > Shape::max_dimension) {
    throw InputError(fmt::format("{} is over the limit of {}", count, Shape::max_dimension));
  }
  return static_cast<int>(count);
}

ReadValue counts_into(std::vector<int>& values) {
  return [&values](Text text) {
    for (Text part : split_at(text, ',')) values.push_back(flag_count(part));
  };
}

double flag_seconds(Text text) {
  const auto seconds =
      decimal_number<double>(text.ends_with('s') ? text.substr(0, text.size() - 1) : text);
  if (seconds < 0) throw InputError("a time cannot be negative");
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
  const auto parts = split_at(text, ':');
  const auto sides = split_at(parts[0], 'x');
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
  if (namesake != networks.end() &&
      steps_text(*namesake->workload) != steps_text(*network.workload)) {
    throw InputError(fmt::format("another workload is called {} too; rename one", network.name));
  }
  networks.push_back(network);
}

// Each can come from the environment too, in upper case. A value that the library would answer
// with its help and exit status 0 is checked here first.
void declare_library_flags(Command& command, Flags& flags) {
  const auto from_environment = [&](Text name) {
    std::string variable = "benchmark_" + name;
    for (char& c : variable) c = static_cast<char>(std::toupper(c));
    command.from_environment("--benchmark_" + name, variable);
  };
  const auto value = [&](Text name, Text kind, const ReadValue& read, Text help) {
    command.repeated("--benchmark_" + name, kind, read, help);
    from_environment(name);
  };
  const auto on_off = [&](Text name, bool& setting, Text help) {
    command.flag("--benchmark_" + name, setting, help);
    from_environment(name);
  };
  const auto format_into = [](std::string& format) {
    return [&format](Text text) { format = one_of(text, {"console", "json", "csv"}); };
  };
  value(
      "filter", "REGEX", [&](Text text) { flags.filter = text; }, "Only the cases that match");
  on_off("list_tests", flags.list, "List the cases, and time none");
  value(
      "min_time", "0.1|0.1s|100x",
      [&](Text text) {
        flags.iterations.reset();
        if (text.ends_with('x')) {
          flags.iterations = flag_count(text.substr(0, text.size() - 1));
        } else {
          flags.min_seconds = flag_seconds(text);
        }
      },
      "Seconds or calls of a repetition (default: 0.05)");
  value(
      "min_warmup_time", "SECONDS", [&](Text text) { flags.warm_up_seconds = flag_seconds(text); },
      "Untimed calls first");
  value(
      "repetitions", "N", [&](Text text) { flags.repetitions = flag_count(text); }, "Of each case");
  on_off("enable_random_interleaving", flags.interleave, "Take the repetitions in random order");
  value("format", "console|json|csv", format_into(flags.format), "Of the output");
  value(
      "out", "FILE", [&](Text text) { flags.out = text; }, "Write the results here too");
  value("out_format", "json|console|csv", format_into(flags.out_format), "Of that file");
  on_off("report_aggregates_only", flags.report_aggregates_only, "Leave out single repetitions");
  on_off("display_aggregates_only", flags.display_aggregates_only, "The same, but not in the file");
  value(
      "time_unit", "ns|us|ms|s",
      [&](Text text) {
        flags.passed_on.push_back("--benchmark_time_unit=" + one_of(text, {"ns", "us", "ms", "s"}));
        flags.has_time_unit = true;
      },
      "Of the times (default: ns on the console, us in JSON and CSV)");
  value(
      "context", "KEY=VALUE,...",
      [&](Text text) {
        for (Text pair : split_at(text, ',')) {
          if (split_at(pair, '=').size() != 2) throw InputError("expected KEY=VALUE,KEY=VALUE");
        }
        flags.passed_on.push_back("--benchmark_context=" + text);
      },
      "Add to the context");
  value(
      "color", "auto|true|false",
      [&](Text text) {
        flags.passed_on.push_back("--benchmark_color=" + (text.empty() ? "auto" : text));
      },
      "Of the console's output");
}

void declare_flags(Command& command, Flags& flags) {
  command.repeated(
      "--shape", "ROWSxCOLS[:STRIDE]",
      [&](Text text) { flags.shapes.push_back(flag_shape(text, false)); },
      "This dense shape instead of the default cases; repeatable");
  command.repeated(
      "--sparse", "ROWSxCOLS:DENSITY",
      [&](Text text) { flags.shapes.push_back(flag_shape(text, true)); },
      "The same for a sparse shape");
  // Options are read in the order in which they are declared, so this one is known to the next.
  command.repeated(
      "--period", "TIME", [&](Text text) { flags.period_us = time_in_us(text); }, period_help);
  command.repeated(
      "--dim", "NAME=N", [&](Text text) { add_model_size(text, flags.sizes); }, dim_help);
  command.repeated(
      "--workload", "NAME|FILE", [&](Text text) { add_workload(text, flags); },
      "This network instead of the default cases, its layers in order; repeatable");
  command.repeated(
      "--dtype", "TYPE,...", [&](Text text) { add_formats(flags.formats, text); },
      fmt::format("The weights of the shapes and of the sweep: {} (default: float32)",
                  format_names()));
  command.repeated("--batch", "N,...", counts_into(flags.batches), "Batch sizes (default: 1)");
  command.repeated("--streams", "N,...", counts_into(flags.streams),
                   "Stream counts for --workload, or else for lpcnet_frame (default: 1)");
  command.repeated("--pace-us", "N,...", counts_into(flags.paces_us),
                   "Also time calls that start N microseconds apart");
  command.repeated(
      "--working-set", "SIZE,...",
      [&](Text text) {
        for (Text part : split_at(text, ',')) flags.working_sets.push_back(size_in_bytes(part));
      },
      "Also time products that go through this many bytes of copies of their weights, as 200M");
  command.repeated("--cores", "N,...", counts_into(flags.cores),
                   "Also time the threaded paths on at most N threads");
  command.flag(
      "--sweep", flags.sweep,
      "Add the grid that 'breakeven fit' needs, by default in 5 interleaved repetitions of 2 ms");
  command.repeated(
      "--device", "INDEX|NAME|none", [&](Text text) { flags.device = text; },
      "Default: the best GPU, else any OpenCL device, else none");
  command.flag("--persistent", flags.persistent, "Also time the persistent kernel");
  command.repeated(
      "--supervisor", "", [&](Text text) { flags.supervisor = decimal_number<std::int64_t>(text); },
      "");
  command.repeated(
      "--user-kernel", "", [&](Text text) { flags.user_kernel = text; }, "");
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
  if (!flags.formats.empty() && !flags.networks.empty() && flags.shapes.empty() && !flags.sweep) {
    throw InputError("--dtype does not apply to --workload, whose layers have their own types");
  }
  if (flags.period_us > 0 && flags.networks.empty())
    throw InputError("--period goes with --workload");
  if (flags.formats.empty()) flags.formats = {&float32_format()};
  // These override the environment's settings, which the library has read too.
  std::vector<std::string> settings = {
      "--benchmark_out=",
      "--benchmark_list_tests=false",
      "--benchmark_min_warmup_time=0",
      "--benchmark_report_aggregates_only=false",
      "--benchmark_display_aggregates_only=false",
      "--benchmark_format=" + flags.format,
      fmt::format("--benchmark_enable_random_interleaving={}", flags.interleave)};
  std::vector<char*> words = {program};
  for (auto* list : {&flags.unknown, &flags.passed_on, &settings}) {
    for (std::string& word : *list) words.push_back(word.data());
  }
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
