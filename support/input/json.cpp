#include "support/input/json.h"

#include <fmt/format.h>

#include <algorithm>

#include "breakeven/error.h"
#include "support/input/text.h"
#include "support/require.h"

namespace breakeven {
namespace {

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

}  // namespace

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

std::string json_complaint(const nlohmann::json::exception& error) {
  std::string_view what = error.what();
  what = what.substr(0, what.find("; last read"));
  const std::size_t dash = what.find(" - ");
  what.remove_prefix(dash != std::string_view::npos ? dash + 3 : what.find("] ") + 2);
  return std::string(what.substr(0, 100));
}

nlohmann::json parse_json(std::string_view bytes, const std::string& source) {
  const std::string text = decode_text(bytes, source);
  require(!trimmed(text).empty(), "{}: the file is empty", source);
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
  require(trimmed(rest).empty(), "{}: line {}: text follows the JSON: {}", source,
          1 + line_ends(value), excerpt(trimmed(rest)));
  return parsed;
}

}  // namespace breakeven
