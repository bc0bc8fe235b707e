#include "bench/timing/flags.h"

#include <benchmark/benchmark.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <map>
#include <set>

#include "breakeven/error.h"

namespace breakeven {
namespace {

constexpr const char* help_text =
    R"(Times matrix-vector kernels on every CPU and offload path, copies and waits included.
With no flag: LPCNet's shapes, one frame of it, and the launch, transfer and sharing cases.

Usage: breakeven-bench [FLAGS]

  --shape=ROWSxCOLS[:STRIDE]  this dense shape instead of the default cases; repeatable
  --sparse=ROWSxCOLS:DENSITY  the same for a sparse shape
  --batch=1,16,256            batch sizes (default 1)
  --streams=1,64              stream counts for lpcnet_frame
  --pace-us=N                 also time the cases with calls that start N microseconds apart
  --sweep                     add the grid that 'breakeven fit' needs, by default in 5
                              interleaved repetitions of 2 ms
  --device=INDEX|NAME|none    default: the best GPU, else any OpenCL device, else none
  --persistent                also time cl_persistent, the resident kernel
  --version, --help

Examples:
  breakeven-bench --benchmark_filter='cpu_simd/rows:1152'
  breakeven-bench --shape=1024x1024 --batch=1,16 --benchmark_repetitions=5
  breakeven-bench --streams=1,64 --benchmark_filter=lpcnet_frame
  breakeven-bench --sweep --benchmark_out=results.json

Every Google Benchmark flag works too. --benchmark_min_time takes 0.1, 0.1s or 100x, and is 0.05
by default.
)";

using Text = const std::string&;

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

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

template <typename Number>
Number flag_number(Text text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto read = std::from_chars(text.data(), end, value);
  if (read.ec == std::errc::result_out_of_range) throw InputError(text + " is out of range");
  if (read.ec != std::errc{} || read.ptr != end || !std::isfinite(static_cast<double>(value))) {
    throw InputError(fmt::format("'{}' is not a {}", text,
                                 std::is_integral_v<Number> ? "whole number" : "number"));
  }
  return value;
}

int flag_count(Text text) {
  const auto count = flag_number<std::int64_t>(text);
  if (count < 1) throw InputError(fmt::format("it must be at least 1, not {}", count));
  if (count > Shape::max_dimension) {
    throw InputError(fmt::format("{} is over the limit of {}", count, Shape::max_dimension));
  }
  return static_cast<int>(count);
}

double flag_seconds(Text text) {
  const auto seconds =
      flag_number<double>(text.ends_with('s') ? text.substr(0, text.size() - 1) : text);
  if (seconds < 0) throw InputError("a time cannot be negative");
  return seconds;
}

std::string one_of(Text text, const std::set<std::string>& choices) {
  if (choices.contains(text)) return text;
  throw InputError(fmt::format("expected one of {}", fmt::join(choices, ", ")));
}

bool flag_truth(Text text) {
  const std::set<std::string> yes = {"1", "t", "true", "y", "yes", "on"};
  const std::set<std::string> no = {"0", "f", "false", "n", "no", "off"};
  if (!yes.contains(lower_case(text)) && !no.contains(lower_case(text))) {
    throw InputError("expected true or false");
  }
  return yes.contains(lower_case(text));
}

Shape flag_shape(Text text, bool sparse) {
  std::string plain = lower_case(text);
  const std::string times_sign = "×";
  if (const auto at = plain.find(times_sign); at != std::string::npos) {
    plain = fmt::format("{}x{}", plain.substr(0, at), plain.substr(at + times_sign.size()));
  }
  const auto parts = split_at(plain, ':');
  const auto sides = split_at(parts[0], 'x');
  if (sides.size() != 2 || parts.size() > 2 || (sparse && parts.size() != 2)) {
    throw InputError(sparse ? "expected ROWSxCOLS:DENSITY, such as 1152x384:0.1"
                            : "expected ROWSxCOLS or ROWSxCOLS:STRIDE, such as 1152x128");
  }
  const auto rows = flag_number<std::int64_t>(sides[0]);
  const auto cols = flag_number<std::int64_t>(sides[1]);
  if (sparse) return Shape::sparse(rows, cols, flag_number<double>(parts[1]));
  return Shape::dense(rows, cols, parts.size() == 2 ? flag_number<std::int64_t>(parts[1]) : rows);
}

struct FlagRule {
  std::function<void(Text)> read;
  bool is_switch = false;  ///< needs no value
};

// `passed_on` gets what Google Benchmark must see. A value that it would answer with its help and
// exit status 0 is checked here first.
std::map<std::string, FlagRule> flag_rules(Flags& flags, std::vector<std::string>& passed_on) {
  const auto on_off = [](bool& value) {
    return FlagRule{[&value](Text text) { value = flag_truth(text); }, true};
  };
  const auto counts = [](std::vector<int>& values) {
    return FlagRule{[&values](Text text) {
      for (Text part : split_at(text, ',')) values.push_back(flag_count(part));
    }};
  };
  const auto format = [](std::string& value) {
    return FlagRule{[&value](Text text) { value = one_of(text, {"console", "json", "csv"}); }};
  };
  return {
      {"shape", {[&](Text text) { flags.shapes.push_back(flag_shape(text, false)); }}},
      {"sparse", {[&](Text text) { flags.shapes.push_back(flag_shape(text, true)); }}},
      {"batch", counts(flags.batches)},
      {"streams", counts(flags.streams)},
      {"pace-us", counts(flags.paces_us)},
      {"sweep", on_off(flags.sweep)},
      {"persistent", on_off(flags.persistent)},
      {"device", {[&](Text text) { flags.device = text; }}},
      {"help", on_off(flags.help)},
      {"version", on_off(flags.version)},
      {"supervisor", {[&](Text text) { flags.supervisor = flag_number<int>(text); }}},
      {"benchmark_filter", {[&](Text text) { flags.filter = text; }}},
      {"benchmark_list_tests", on_off(flags.list)},
      {"benchmark_min_time", {[&](Text text) {
         flags.iterations.reset();
         if (text.ends_with('x')) {
           flags.iterations = flag_count(text.substr(0, text.size() - 1));
         } else {
           flags.min_seconds = flag_seconds(text);
         }
       }}},
      {"benchmark_min_warmup_time",
       {[&](Text text) { flags.warm_up_seconds = flag_seconds(text); }}},
      {"benchmark_repetitions", {[&](Text text) { flags.repetitions = flag_count(text); }}},
      {"benchmark_enable_random_interleaving", on_off(flags.interleave)},
      {"benchmark_format", format(flags.format)},
      {"benchmark_out", {[&](Text text) { flags.out = text; }}},
      {"benchmark_out_format", format(flags.out_format)},
      {"benchmark_report_aggregates_only", on_off(flags.report_aggregates_only)},
      {"benchmark_display_aggregates_only", on_off(flags.display_aggregates_only)},
      {"benchmark_time_unit", {[&](Text text) {
         passed_on.push_back("--benchmark_time_unit=" + one_of(text, {"ns", "us", "ms", "s"}));
       }}},
      {"benchmark_context", {[&](Text text) {
         for (Text pair : split_at(text, ',')) {
           if (split_at(pair, '=').size() != 2) throw InputError("expected KEY=VALUE,KEY=VALUE");
         }
         passed_on.push_back("--benchmark_context=" + text);
       }}},
      {"benchmark_color", {[&](Text text) {
         passed_on.push_back("--benchmark_color=" + (text.empty() ? "auto" : text));
       }}},
  };
}

void apply_rule(const FlagRule& rule, Text name, Text value) {
  try {
    rule.read(value);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}={}: {}", name, value, error.what()));
  }
}

void initialize_library(const Flags& flags, char* program, std::vector<std::string> arguments) {
  // These override the environment's settings, which the library has read too.
  arguments.insert(
      arguments.end(),
      {"--benchmark_out=", "--benchmark_list_tests=false", "--benchmark_min_warmup_time=0",
       "--benchmark_report_aggregates_only=false", "--benchmark_display_aggregates_only=false",
       "--benchmark_format=" + flags.format,
       fmt::format("--benchmark_enable_random_interleaving={}", flags.interleave)});
  std::vector<char*> words = {program};
  for (std::string& argument : arguments) words.push_back(argument.data());
  int count = static_cast<int>(words.size());
  words.push_back(nullptr);
  benchmark::Initialize(&count, words.data());
  if (count > 1) throw InputError(fmt::format("unknown flag '{}' (see --help)", words[1]));
}

}  // namespace

Flags read_flags(int argc, char** argv) {
  Flags flags;
  std::vector<std::string> passed_on;
  const auto rules = flag_rules(flags, passed_on);
  std::set<std::string> given;

  // Google Benchmark also takes each of its flags from the environment, in upper case.
  for (const auto& [name, rule] : rules) {
    std::string variable = name;
    for (char& c : variable) c = static_cast<char>(std::toupper(c));
    const char* value = name.starts_with("benchmark_") ? std::getenv(variable.c_str()) : nullptr;
    if (value == nullptr) continue;
    apply_rule(rule, variable, value);
    given.insert(name);
  }
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i] == std::string("-h") ? "--help" : argv[i];
    const std::size_t equals = word.find('=');
    const std::string name = word.substr(0, equals);
    const auto rule = name.starts_with("--") ? rules.find(name.substr(2)) : rules.end();
    if (rule == rules.end()) {
      passed_on.push_back(word);
      continue;
    }
    given.insert(rule->first);
    if (equals != std::string::npos) {
      apply_rule(rule->second, name, word.substr(equals + 1));
    } else if (rule->second.is_switch) {
      rule->second.read("true");
    } else if (i + 1 < argc && !std::string_view(argv[i + 1]).starts_with("--")) {
      apply_rule(rule->second, name, argv[++i]);
    } else {
      throw InputError(name + " needs a value (see --help)");
    }
  }
  if (flags.sweep) {
    if (!given.contains("benchmark_min_time")) flags.min_seconds = 0.002;
    if (!given.contains("benchmark_repetitions")) flags.repetitions = 5;
    if (!given.contains("benchmark_enable_random_interleaving")) flags.interleave = true;
  }
  if (flags.batches.empty()) flags.batches = {1};
  initialize_library(flags, argv[0], std::move(passed_on));
  return flags;
}

void print_help() {
  fmt::print("{}\n", help_text);
  benchmark::PrintDefaultHelp();
}

}  // namespace breakeven
