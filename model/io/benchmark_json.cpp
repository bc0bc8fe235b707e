// Google Benchmark's JSON, as a stream of rows.

#include "model/io/benchmark_file.h"
#include "support/input/json.h"
#include "support/input/numbers.h"
#include "support/input/text.h"
#include "support/require.h"

namespace breakeven {
namespace {

constexpr std::string_view json_space = " \t\n";

void read_row_field(BenchmarkRow& row, const std::string& key, const nlohmann::json& value) {
  const std::string text = value.is_string() ? value.get<std::string>() : "";
  if (key == "name") row.name = text;
  if (key == "time_unit") row.time_unit = text;
  if (key == "aggregate_name") row.aggregate_name = text;
  if (key == "error_occurred" || key == "skipped")
    row.failed |=
        value.is_number() ? value != 0 : value == true || letters_and_digits(text) == "true";
  if (is_among(key, {"name", "run_name", "aggregate_name"})) return;
  // Tools that pass a file through text leave numbers in quotes.
  const std::optional<double> number =
      value.is_number() ? value.get<double>() : read_number(trimmed(text)).with_point;
  if (key == "real_time") row.real_time = number;
  if (key == "iterations") row.iterations = number;
  if (number && is_counter(key)) row.counters.emplace_back(key, *number);
}

std::string context_text(const nlohmann::json& value) {
  if (value.is_number()) return fmt::format("{}", value.get<double>());
  return value.is_string() ? value.get<std::string>() : value.dump();
}

// Hands each row to the file as it closes and keeps no value, so that a cut-off file keeps its
// whole rows and a large one is never held as a tree.
void stream_rows(const std::string& json, BenchmarkFile& file) {
  using Event = nlohmann::json::parse_event_t;
  std::array<std::string, max_json_depth + 1> keys;  // The way to a value, by depth.
  BenchmarkRow row;
  std::ignore = nlohmann::json::parse(json, [&](int depth, Event event, nlohmann::json& value) {
    if (event == Event::key) value.get_to(keys.at(depth));
    if (event == Event::array_start) keys.at(depth + 1).clear();
    if (event == Event::object_end && depth == 2 && keys[1] == "benchmarks")
      file.add_row(std::exchange(row, {}));
    if (event != Event::value) return event != Event::object_end && event != Event::array_end;
    if (value.is_null()) return false;
    if (depth == 3 && keys[1] == "benchmarks") read_row_field(row, keys[3], value);
    if (keys[1] != "context") return false;
    if (depth == 2) file.set_context(keys[2], context_text(value));
    if (keys[2] == "caches" && keys.at(depth) == "size" && value.is_number())
      file.add_cache(value.get<double>() / 1024);
    return false;
  });
}

// Where Google Benchmark's next object starts. What was printed ahead of it may hold braces too.
std::size_t find_benchmark_object(std::string_view text) {
  for (std::size_t at = text.find('{'); at < text.size(); at = text.find('{', at + 1)) {
    const std::string_view inside =
        text.substr(std::min(text.find_first_not_of(json_space, at + 1), text.size()));
    if (inside.starts_with("\"context\"") || inside.starts_with("\"benchmarks\"")) return at;
  }
  return std::string_view::npos;
}

std::size_t find_first_object(std::string_view text) {
  // Another tool may have put a key of its own first.
  const std::size_t usual = find_benchmark_object(text);
  const std::size_t first = text.find_first_not_of(json_space);
  const bool has_rows =
      usual == std::string_view::npos && text.find("\"benchmarks\"") != std::string_view::npos;
  return has_rows && text[first] == '{' ? first : usual;
}

}  // namespace

std::vector<BenchmarkFile> read_benchmark_json(std::string_view text, const std::string& source,
                                               CaseReader case_of) {
  std::vector<BenchmarkFile> files;
  std::string_view rest = text;
  for (std::size_t start = find_first_object(text); start != std::string_view::npos;
       start = find_benchmark_object(rest)) {
    rest.remove_prefix(start);
    const std::string_view before = text.substr(0, text.size() - rest.size());
    const std::string value = take_json_value(rest, source);
    try {
      stream_rows(value, files.emplace_back(case_of));
    } catch (const nlohmann::json::parse_error& error) {
      // Where nothing closes after the fault, the file was cut off, perhaps with a "^C" after it.
      const std::size_t fault = std::max<std::size_t>(error.byte, 1) - 1;
      require(value.find('}', fault) == std::string::npos, "{}: line {}: not valid JSON: {}",
              source, 1 + line_ends(before) + line_ends(std::string_view(value).substr(0, fault)),
              json_complaint(error));
      files.back().mark_cut_off();
    } catch (const nlohmann::json::out_of_range& error) {
      throw InputError(fmt::format("{}: not valid JSON: {}", source, json_complaint(error)));
    }
  }
  return files;
}

}  // namespace breakeven
