#include "bench/user/data_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "breakeven/error.h"
#include "support/input/text.h"

namespace breakeven {
namespace {

// "0,5" is two numbers, or one with a decimal comma. Only a point elsewhere in the file tells.
void refuse_decimal_commas(std::string_view text) {
  if (text.find('.') != std::string_view::npos) return;
  for (std::size_t at = 1; at + 1 < text.size(); ++at) {
    if (text[at] != ',' || !is_digit(text[at - 1]) || !is_digit(text[at + 1])) continue;
    throw InputError(fmt::format(
        "line {}: the comma may be a decimal mark; write 0.5, or put a space after the comma",
        1 + line_ends(text.substr(0, at))));
  }
}

// So is "1,200", unless some comma of the file has other than three digits after it.
void refuse_thousands_commas(std::string_view text) {
  const std::size_t first = text.find(',');
  if (first == std::string_view::npos) return;
  for (std::size_t at = first; at != std::string_view::npos; at = text.find(',', at + 1)) {
    if (std::min(text.find_first_not_of("0123456789", at + 1), text.size()) != at + 4) return;
  }
  throw InputError(fmt::format(
      "line {}: the comma may separate thousands; write 1200, or put a space after the comma",
      1 + line_ends(text.substr(0, first))));
}

// A comment starts with "# ", so that a spreadsheet's "#N/A" is not taken for one.
std::string without_comments(std::string text) {
  for (std::size_t at = 0; (at = text.find("# ", at)) != std::string::npos;) {
    for (; at < text.size() && text[at] != '\n'; ++at) text[at] = ' ';
  }
  return text;
}

std::string numbers_in(std::string_view text, const user::ElementType& type) {
  constexpr std::string_view separators = " \t\n,;\"[]{}";
  if (text.find('\0') != std::string_view::npos)
    throw InputError("it is no text; a file of raw elements must end in .bin or .raw");
  if (type.is_real()) refuse_decimal_commas(text);
  refuse_thousands_commas(text);
  std::string bytes;
  std::int64_t count = 0;
  for (std::size_t at = 0; (at = text.find_first_not_of(separators, at)) != std::string::npos;) {
    const std::string_view word = text.substr(at, text.find_first_of(separators, at) - at);
    try {
      bytes += type.parse_lane(word);
    } catch (const InputError& error) {
      throw InputError(fmt::format("line {}: {}", 1 + line_ends(text.substr(0, at)), error.what()));
    }
    if (++count % type.lanes == 0)
      bytes.append((type.stored_lanes() - type.lanes) * type.lane_bytes, '\0');
    at += word.size();
  }
  return bytes;
}

}  // namespace

std::string read_array_file(const std::string& file, const user::ElementType& type) {
  std::string bytes = read_file(file);
  if (bytes.starts_with("\x93NUMPY"))
    throw InputError("it is a NumPy file; save the array with its tofile(\"NAME.bin\") instead");
  if (!is_among(letters_and_digits(std::filesystem::path(file).extension().string()),
                {"bin", "raw"}))
    bytes = numbers_in(without_comments(decode_text(bytes, file)), type);
  if (bytes.empty()) throw InputError("it holds no number");
  if (std::ssize(bytes) % type.bytes() != 0)
    throw InputError(fmt::format("it ends in the middle of a {}", type.name()));
  return bytes;
}

}  // namespace breakeven
