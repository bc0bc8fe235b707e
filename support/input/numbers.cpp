#include "support/input/numbers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "support/input/text.h"

namespace breakeven {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::find_if_not(text.begin(), text.end(), is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

// Appends the digits before the decimal mark. They may stand in groups of three, or in India's
// groups of two before a last three.
bool take_whole_part(std::string_view& text, char mark, std::string& plain) {
  // U+FFFD is what remains of the no-break space or the apostrophe of a one-byte encoding.
  const std::array<std::string_view, 9> separators = {
      mark == '.' ? "," : ".", " ", "'", "_", "\u00A0", "\u2009", "\u2019", "\u202F", "\uFFFD"};
  std::string_view group = take_digits(text);
  plain += group;
  const auto* separator =
      std::ranges::find_if(separators, [&](std::string_view s) { return text.starts_with(s); });
  if (separator == separators.end()) return true;
  if (group.empty() || group.size() > 3 || group.front() == '0') return false;
  while (take_prefix(text, *separator)) {
    group = take_digits(text);
    plain += group;
    if (group.size() != 2 && group.size() != 3) return false;
  }
  return group.size() == 3;
}

std::optional<double> read_with_mark(std::string_view text, char mark, int shift) {
  std::string plain;
  if (take_prefix(text, "-") || take_prefix(text, "\u2212")) {
    plain = "-";
  } else {
    take_prefix(text, "+");
  }
  if (!take_whole_part(text, mark, plain)) return std::nullopt;
  if (take_prefix(text, std::string_view(&mark, 1))) {
    plain.append(".").append(take_digits(text));
  }
  short exponent = 0;
  if (take_prefix(text, "e") || take_prefix(text, "E")) {
    take_prefix(text, "+");
    const auto read = std::from_chars(text.data(), text.data() + text.size(), exponent);
    if (read.ec != std::errc{}) return std::nullopt;
    text.remove_prefix(read.ptr - text.data());
  }
  plain.append("e").append(std::to_string(exponent - shift));
  double value = 0;
  const auto read = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  return text.empty() && read.ec == std::errc{} ? std::optional(value) : std::nullopt;
}

// East Asian keyboards type the digits and signs U+FF01 to U+FF3F, which mirror ASCII from '!'.
std::string from_full_width(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const bool wide = text.size() > 2 && take_prefix(text, "\xEF\xBC");
    plain += wide ? static_cast<char>(' ' + (text.front() & 0x3F)) : text.front();
    text.remove_prefix(1);
  }
  return plain;
}

}  // namespace

Readings read_number(std::string_view typed, int shift) {
  const std::string plain = from_full_width(typed);
  std::string_view cell = plain;
  // Spreadsheets keep a number as text in the forms ="16" and '16.
  if (cell.size() > 3 && cell.starts_with("=\"") && cell.ends_with('"')) {
    cell = cell.substr(2, cell.size() - 3);
  }
  take_prefix(cell, "'");
  Readings readings{read_with_mark(cell, '.', shift), read_with_mark(cell, ',', shift)};
  // Nobody groups digits before an exponent: the point in 1.152E+03 is a decimal mark.
  if (readings.ambiguous() && cell.find_first_of("eE") != std::string_view::npos) {
    (cell.find('.') != std::string_view::npos ? readings.with_comma : readings.with_point).reset();
  }
  return readings;
}

}  // namespace breakeven
