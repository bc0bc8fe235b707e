#include "bench/user/benchmark_rows.h"

#include <fmt/ranges.h>

#include <regex>
#include <sstream>

#include "bench/schedule/run_folder.h"
#include "model/io/benchmark_file.h"
#include "support/files.h"
#include "support/input/text.h"
#include "support/require.h"
#include "support/statistics.h"

namespace breakeven {
namespace {

struct RowArgument {
  /// Its name, or else its position from 1.
  std::string name;
  std::int64_t value = 0;
};

struct NamedRow {
  std::string name;
  /// The name without its arguments, and without the suffixes for how it was run.
  std::string family;
  std::vector<RowArgument> arguments;
  std::vector<double> times_us;
};

NamedRow split_row_name(const std::string& name) {
  NamedRow row{name};
  std::istringstream parts(name);
  for (std::string part; std::getline(parts, part, '/');) {
    const std::size_t start = part.rfind(':') + 1;
    const std::string key = start > 0 ? part.substr(0, start - 1) : "";
    if (is_among(key, {"min_time", "min_warmup_time", "iterations", "repeats"}) ||
        is_among(part, {"real_time", "manual_time", "process_time"}))
      continue;
    RowArgument argument{key.empty() ? std::to_string(row.arguments.size() + 1) : key};
    const char* end = part.data() + part.size();
    const auto read = std::from_chars(part.data() + start, end, argument.value);
    if (read.ec == std::errc() && read.ptr == end && key != "threads" && !row.family.empty()) {
      row.arguments.push_back(argument);
    } else {
      row.family += (row.family.empty() ? "" : " ") + part;
    }
  }
  return row;
}

std::vector<NamedRow> read_named_rows(const std::string& file, ResultsLog& log) {
  // std::regex recurses for each character.
  const CaseReader any_name = [](std::string_view name) {
    return name.size() > 1000 ? std::nullopt : std::optional(Case{.path = printable(name)});
  };
  const std::string text = decode_text(read_file(file), file);
  std::vector<BenchmarkFile> runs = read_benchmark_json(text, file, any_name);
  if (runs.empty()) runs = read_benchmark_csv(text, file, any_name);
  std::map<Case, Repetitions> cases;
  log.describe({{"device_type", "gpu"}});
  for (BenchmarkFile& run : runs) {
    for (const char* key : {"cpu", "device", "device_type"}) {
      if (run.context().contains(key)) log.describe({{key, run.context().at(key)}});
    }
    for (const std::string& phrase : run.move_into(cases))
      fmt::print(stderr, "warning: {}: {}\n", printable(file), phrase);
  }
  require(!cases.empty(),
          "{} has no timed row; a Google Benchmark program writes such a file with "
          "--benchmark_out=FILE",
          file);
  std::vector<NamedRow> rows;
  for (auto& [id, repetitions] : cases)
    rows.emplace_back(split_row_name(id.path)).times_us = std::move(repetitions.times_us);
  return rows;
}

std::vector<NamedRow> matching_rows(std::vector<NamedRow> rows, const char* flag,
                                    const std::string& pattern) {
  const std::string example = rows.front().name;
  try {
    const std::regex filter(pattern);
    std::erase_if(rows, [&](const NamedRow& row) { return !std::regex_search(row.name, filter); });
  } catch (const std::regex_error& error) {
    throw InputError(
        fmt::format("{} {} is no regular expression: {}", flag, excerpt(pattern), error.what()));
  }
  require(!rows.empty(), "{} {} matches no timed row; the names are like {}", flag,
          excerpt(pattern), example);
  return rows;
}

// Which of one side's arguments is the size.
std::size_t size_position(const std::vector<NamedRow>& rows, const std::string& over) {
  const std::vector<RowArgument>& first = rows.front().arguments;
  for (std::size_t at = 0; at < first.size(); ++at) {
    const bool varies = std::ranges::any_of(rows, [&](const NamedRow& row) {
      return at < row.arguments.size() && row.arguments[at].value != first[at].value;
    });
    if (over.empty() ? varies : over == first[at].name || over == std::to_string(at + 1)) return at;
  }
  // A lone argument is the size, also where only the other side names it.
  const bool is_lone = first.size() == 1 && first[0].name == "1" && !is_digit(over[0]);
  return over.empty() || is_lone ? 0 : SIZE_MAX;
}

// Empty where the file settles the crossover.
std::string missing_sizes_text(const SizeAnswer& answer) {
  const auto first = static_cast<double>(answer.sizes.front().n);
  const auto last = static_cast<double>(answer.sizes.back().n);
  std::set<std::int64_t> wanted;
  for (const Crossing& crossing : answer.crossings) {
    const auto above = std::ranges::find_if(answer.sizes, [&](const SizeResult& size) {
      return static_cast<double>(size.n) >= crossing.at;
    });
    if (2 * above->n <= 3 * std::prev(above)->n + 2) continue;
    for (const double factor : {0.8, 1.0, 1.25})
      wanted.insert(std::llround(significant(factor * crossing.at, 2)));
  }
  if (answer.break_even && answer.break_even->at <= first)
    wanted.insert({std::llround(first / 16), std::llround(first / 4)});
  if (!answer.break_even && (!answer.marginal || answer.marginal->meet_at_n)) {
    const double guess = answer.marginal ? significant(*answer.marginal->meet_at_n, 2) : 4 * last;
    wanted.insert({std::llround(guess), std::llround(2 * guess)});
  }
  wanted.erase(0);
  for (const SizeResult& size : answer.sizes) wanted.erase(size.n);
  if (wanted.empty()) return "";
  return fmt::format("To settle the crossover, add the sizes {}.", fmt::join(wanted, ", "));
}

void add_side(const std::vector<NamedRow>& rows, const std::string& prefix, const RowChoice& choice,
              const std::string& name, ResultsLog& log) {
  const std::size_t position = size_position(rows, choice.over);
  std::map<std::string, std::string> paths;
  for (const NamedRow& row : rows) {
    require(position < row.arguments.size() && row.arguments[position].value >= 0,
            "{} has no argument {}that is a size", row.name,
            choice.over.empty() ? "" : excerpt(choice.over) + ' ');
    const auto& [argument, n] = row.arguments[position];
    if (!is_digit(argument[0])) log.note(size_note::size_name, argument);
    if (n == 0 || (choice.range && !choice.range->holds(n))) continue;
    if (!paths.contains(row.family)) {
      std::string path = prefix + '_' + folder_word(row.family);
      std::ranges::replace(path, '-', '_');
      const bool is_taken =
          std::ranges::any_of(paths, [&](const auto& other) { return other.second == path; });
      paths[row.family] = is_taken ? fmt::format("{}__{}", path, paths.size()) : path;
    }
    const Case id{.operation = Operation::user, .path = paths[row.family], .user = {name, n}};
    require(!log.records().contains(id),
            "several arguments vary in the rows like {}: name the size with --over NAME or --over "
            "POSITION, and fix the others in --{}",
            row.name, prefix);
    for (const double time_us : row.times_us) log.add(id, {.real_us = time_us}, true);
    if (row.times_us.size() < 3) {
      log.note(size_note::left_out + "spread",
               "The spread of rows without repetitions; --benchmark_repetitions=5 measures it.");
    }
    if (row.name.find("/manual_time") != std::string::npos) {
      log.note(
          size_note::left_out + "manual",
          "What a manual time does not span: a time from GPU events may lack copies and waits.");
    }
  }
  if (paths.size() < 2) return;
  log.note(
      size_note::assumed + prefix,
      fmt::format("The {} benchmarks that --{} matches do the same work, so the fastest stands.",
                  paths.size(), prefix));
}

}  // namespace

void import_benchmark_rows(const std::string& file, const RowChoice& choice,
                           const std::string& name, ResultsLog& log) {
  const std::vector<NamedRow> rows = read_named_rows(file, log);
  const std::vector<NamedRow> cpu = matching_rows(rows, "--cpu", choice.cpu);
  const std::vector<NamedRow> gpu = matching_rows(rows, "--gpu", choice.gpu);
  for (const NamedRow& row : cpu)
    require(!std::ranges::binary_search(gpu, row.name, {}, &NamedRow::name),
            "--cpu and --gpu both match {}", row.name);
  add_side(gpu, "gpu", choice, name, log);
  add_side(cpu, "cpu", choice, name, log);
  log.note(size_note::runtime, "the offload");
  log.note(size_note::assumed + "rows",
           "The rows of --gpu ran on a GPU, and gave the CPU's results.");
  const auto answer = answer_so_far(log);
  require(answer && answer->best_offload,
          "the two sides have no size in common{}; time both at the same sizes",
          choice.range ? " within --sizes" : "");
  for (const auto& [id, record] : log.records()) {
    if (answer->nearest(static_cast<double>(id.user.n)).n != id.user.n)
      log.note(size_note::left_out + "alone",
               fmt::format("Sizes that only one side has, such as {}.", id.user.n));
  }
  if (const std::string text = missing_sizes_text(*answer); !text.empty())
    log.note(size_note::next_step, text);
}

}  // namespace breakeven
