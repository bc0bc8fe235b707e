// Google Benchmark's JSON, as a stream of rows.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "breakeven/error.h"
#include "model/io/benchmark_file.h"
#include "support/input/json.h"
#include "support/input/numbers.h"
#include "support/input/text.h"

namespace breakeven {
namespace {

constexpr std::string_view json_space = " \t\n";

// Hands each row to the file as it closes, so that a cut-off file keeps its whole rows and a large
// one is never held as a tree.
class BenchmarkEvents final : public nlohmann::json::json_sax_t {
 public:
  explicit BenchmarkEvents(BenchmarkFile& file) : file_(file) {}

  [[nodiscard]] std::size_t error_position() const { return error_position_; }
  [[nodiscard]] const std::string& complaint() const { return complaint_; }

  bool null() override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool number_integer(std::int64_t value) override { return number(static_cast<double>(value)); }
  bool number_unsigned(std::uint64_t value) override { return number(static_cast<double>(value)); }
  bool number_float(double value, const string_t& /*text*/) override { return number(value); }
  bool boolean(bool value) override {
    string_t text = value ? "true" : "false";
    return string(text);
  }

  bool string(string_t& value) override {
    if (in_context()) file_.set_context(key_, value);
    if (!in_row()) return true;
    if (key_ == "name") {
      row_.name = value;
    } else if (key_ == "time_unit") {
      row_.time_unit = value;
    } else if (key_ == "aggregate_name") {
      row_.aggregate_name = value;
    } else if (key_ == "error_occurred" || key_ == "skipped") {
      row_.failed = row_.failed || letters_and_digits(value) == "true";
    } else if (key_ != "run_name") {
      // Tools that pass a file through text leave numbers in quotes.
      if (const auto read = read_number(trimmed(value)).with_point) number(*read);
    }
    return true;
  }

  bool key(string_t& value) override {
    if (depth_ == 1) {
      section_ = value == "context"      ? Section::context
                 : value == "benchmarks" ? Section::benchmarks
                                         : Section::other;
    }
    if (depth_ == 2) in_caches_ = section_ == Section::context && value == "caches";
    key_ = value;
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    ++depth_;
    if (in_row()) row_ = {};
    return true;
  }
  bool end_object() override {
    if (in_row()) file_.add_row(row_);
    --depth_;
    return true;
  }
  bool start_array(std::size_t /*size*/) override {
    ++depth_;
    key_.clear();
    return true;
  }
  bool end_array() override {
    --depth_;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    error_position_ = position;
    complaint_ = json_complaint(error);
    return false;
  }

 private:
  enum class Section { other, context, benchmarks };

  [[nodiscard]] bool in_context() const { return section_ == Section::context && depth_ == 2; }
  [[nodiscard]] bool in_row() const { return section_ == Section::benchmarks && depth_ == 3; }

  bool number(double value) {
    if (in_context()) file_.set_context(key_, fmt::format("{}", value));
    if (section_ == Section::context && in_caches_ && key_ == "size") file_.add_cache(value / 1024);
    if (!in_row()) return true;
    if (key_ == "real_time") row_.real_time = value;
    if (key_ == "iterations") row_.iterations = value;
    if ((key_ == "error_occurred" || key_ == "skipped") && value != 0) row_.failed = true;
    if (is_counter(key_)) row_.counters.emplace_back(key_, value);
    return true;
  }

  BenchmarkFile& file_;
  BenchmarkRow row_;
  std::string key_;
  Section section_ = Section::other;
  bool in_caches_ = false;
  int depth_ = 0;
  std::size_t error_position_ = 0;
  std::string complaint_;
};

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
    BenchmarkEvents events(files.emplace_back(source, case_of));
    if (nlohmann::json::sax_parse(value, &events)) continue;
    // Where nothing closes after the fault, the file was cut off, perhaps with a "^C" after it.
    const std::size_t fault = std::max<std::size_t>(events.error_position(), 1) - 1;
    if (value.find('}', fault) != std::string::npos) {
      throw InputError(
          fmt::format("{}: line {}: not valid JSON: {}", source,
                      1 + line_ends(before) + line_ends(std::string_view(value).substr(0, fault)),
                      events.complaint()));
    }
    files.back().mark_cut_off();
  }
  return files;
}

}  // namespace breakeven
