// JSON: whole values, and Google Benchmark's files as a stream of rows.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "breakeven/error.h"
#include "model/input/benchmark_file.h"
#include "model/input/numbers.h"
#include "model/input/readers.h"
#include "model/input/text.h"

namespace breakeven {
namespace {

constexpr std::string_view json_space = " \t\n";

// Copies a string, from its opening quote, and returns where it ends. Google Benchmark leaves most
// control characters as they are, which JSON forbids.
std::size_t copy_json_string(std::string_view text, std::size_t at, std::string& copy) {
  copy += text[at++];
  for (bool escaped = false; at < text.size();) {
    const char c = text[at++];
    copy += c != '\n' && static_cast<unsigned char>(c) < 0x20 ? ' ' : c;
    if (c == '\n' || (c == '"' && !escaped)) break;
    escaped = c == '\\' && !escaped;
  }
  return at;
}

// Takes the first object or array off `text`, or all of a text that never closes one, with null for
// each bare NaN and Infinity. The depth is checked here, before anything is built.
std::string take_json_value(std::string_view& text, const std::string& source) {
  std::string copy;
  int depth = 0;
  std::size_t at = 0;
  while (at < text.size()) {
    // Doubling would hold a large file twice for a moment; reserved pages cost nothing until used.
    if (copy.size() > 1 << 20 && copy.capacity() < text.size())
      copy.reserve(text.size() + (1 << 20));
    const char c = text[at];
    if (c == '"') {
      at = copy_json_string(text, at, copy);
    } else if (is_letter(c) || (c == '-' && at + 1 < text.size() && is_letter(text[at + 1]))) {
      const auto* end = std::find_if_not(text.begin() + at + 1, text.end(), is_letter);
      const std::string_view word(text.begin() + at, end);
      const std::string key = letters_and_digits(word);
      copy += key == "nan" || key == "inf" || key == "infinity" ? "null" : word;
      at += word.size();
    } else {
      copy += c == '\0' ? '?' : c;  // The parser would take a zero for the end.
      ++at;
      if ((c == '{' || c == '[') && ++depth > max_json_depth) {
        throw InputError(fmt::format("{}: the JSON is nested deeper than the limit of {}", source,
                                     max_json_depth));
      }
      if ((c == '}' || c == ']') && --depth <= 0) break;
    }
  }
  text.remove_prefix(at);
  return copy;
}

// The parser's own words, without its code and position, and without the text that it last read.
std::string json_complaint(const nlohmann::json::exception& error) {
  std::string_view what = error.what();
  what = what.substr(0, what.find("; last read"));
  const std::size_t dash = what.find(" - ");
  what.remove_prefix(dash != std::string_view::npos ? dash + 3 : what.find("] ") + 2);
  return std::string(what.substr(0, 100));
}

std::ptrdiff_t line_ends(std::string_view text) {
  return std::count(text.begin(), text.end(), '\n');
}

// Hands each row to the file as it closes, so that a cut-off file keeps its whole rows and a large
// one is never held as a tree.
class BenchmarkEvents final : public nlohmann::json::json_sax_t {
 public:
  explicit BenchmarkEvents(BenchmarkFile& file) : file_(file) {}

  [[nodiscard]] std::size_t error_position() const { return error_position_; }
  [[nodiscard]] const std::string& complaint() const { return complaint_; }

  bool null() override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool number_integer(number_integer_t value) override {
    return number(static_cast<double>(value));
  }
  bool number_unsigned(number_unsigned_t value) override {
    return number(static_cast<double>(value));
  }
  bool number_float(number_float_t value, const string_t& /*text*/) override {
    return number(value);
  }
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

void check_json_depth(std::string_view text, const std::string& source) {
  take_json_value(text, source);
}

nlohmann::json parse_json(std::string_view bytes, const std::string& source) {
  const std::string text = decode_text(bytes, source);
  if (trimmed(text).empty()) throw InputError(source + ": the file is empty");
  std::string_view rest = text;
  const std::string value = take_json_value(rest, source);
  nlohmann::json parsed;
  try {
    parsed = nlohmann::json::parse(value);
  } catch (const nlohmann::json::parse_error& error) {
    throw InputError(
        fmt::format("{}: line {}: {}: {}", source,
                    1 + line_ends(std::string_view(value).substr(0, error.byte - 1)),
                    error.byte > value.size() ? "the JSON is cut off" : "not valid JSON",
                    json_complaint(error)));
  } catch (const nlohmann::json::exception& error) {
    throw InputError(fmt::format("{}: not valid JSON: {}", source, json_complaint(error)));
  }
  if (!trimmed(rest).empty()) {
    throw InputError(fmt::format("{}: line {}: text follows the JSON: {}", source,
                                 1 + line_ends(value), excerpt(trimmed(rest))));
  }
  return parsed;
}

std::vector<BenchmarkFile> read_benchmark_json(std::string_view text, const std::string& source) {
  std::vector<BenchmarkFile> files;
  std::string_view rest = text;
  for (std::size_t start = find_first_object(text); start != std::string_view::npos;
       start = find_benchmark_object(rest)) {
    rest.remove_prefix(start);
    const std::string_view before = text.substr(0, text.size() - rest.size());
    const std::string value = take_json_value(rest, source);
    BenchmarkEvents events(files.emplace_back(source));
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
