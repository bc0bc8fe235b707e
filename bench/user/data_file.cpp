// The array that --data names.
#include <cmath>

#include "bench/user/binding.h"
#include "support/input/numbers.h"
#include "support/input/text.h"
#include "support/require.h"

namespace breakeven {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

struct DataWord {
  std::string_view text;
  /// What stands between it and the word before it.
  std::string_view gap;
  bool quoted = false;
};

// Calls `use` for each text in quotes, and for each run of other characters between separators.
// With `commas_separate` false, a comma inside a word stays in it. An error gets its line.
template <typename Use>
void for_each_word(std::string_view text, bool commas_separate, Use use) {
  constexpr std::string_view separators = ", \t\n\v\f;|[]{}";
  const std::string ends = '"' + std::string(separators.substr(commas_separate ? 0 : 1));
  for (std::size_t at = 0, end = 0; (at = text.find_first_not_of(separators, end)) != nowhere;) {
    DataWord word{.gap = text.substr(end, at - end), .quoted = text[at] == '"'};
    end = std::min(text.find_first_of(word.quoted ? "\"\n" : ends.c_str(), at + 1), text.size());
    while (!word.quoted && text[end - 1] == ',') --end;
    word.text = trimmed(text.substr(at, end - at).substr(word.quoted ? 1 : 0));
    try {
      if (word.quoted && !text.substr(end++).starts_with('"'))
        throw InputError("a quote is never closed");
      if (!word.text.empty()) use(word);
    } catch (const InputError& error) {
      throw InputError(fmt::format("line {}: {}", 1 + line_ends(text.substr(0, at)), error.what()));
    }
  }
}

// Whether "1,25" is two numbers. It is one between semicolons or tabs, and two in a file whose
// other commas cannot be part of a number. Anything else is refused.
bool commas_separate(std::string_view text, const user::ElementType& type) {
  bool in_cells = false;
  bool separating = text.find("\",") != nowhere || text.find(",\"") != nowhere;
  for_each_word(text, false, [&](const DataWord& word) {
    in_cells =
        in_cells || (word.gap.find_first_of(";\t") != nowhere && word.gap.data() != text.data() &&
                     word.gap.find_first_of(",\n") == nowhere);
    if (!word.quoted && word.text.find(',') != nowhere)
      separating = separating || !read_number(word.text).prefer('.');
  });
  if (in_cells && !separating && text.find_first_of("[{") == nowhere) return false;
  if (separating && !in_cells) return true;
  for_each_word(text, false, [&](const DataWord& word) {
    if (word.quoted || word.text.find(',') == nowhere) return;
    const auto one = read_number(word.text).prefer('.');
    if (!one || (!in_cells && !type.is_real() && *one != std::floor(*one))) return;
    throw InputError(fmt::format(
        "{} may be one number or several; write 0.5 and 1200, or put a space after each comma",
        excerpt(word.text)));
  });
  return true;
}

// As C spells it. `mark` is the file's decimal mark, where it shows one.
std::string plain_number(std::string_view word, const DecimalMark& mark, bool in_cells) {
  const Readings read = read_number(word);
  if (!read.prefer('.')) return std::string(word);
  for (const std::string_view space : {" ", "\u00A0", "\u2009", "\u202F", "\uFFFD"}) {
    if (word.find(space) != nowhere)
      throw InputError(excerpt(word) + " may be one number or several; write it without the space");
  }
  if (read.ambiguous() && !mark.mark() && (in_cells || mark.seen() || word.ends_with('0'))) {
    throw InputError(
        fmt::format("{} is ambiguous: it could be {} or {}; write four decimals, or none",
                    excerpt(word), *read.with_point, *read.with_comma));
  }
  const double value = *read.prefer(mark.mark().value_or('.'));
  // A double does not hold every digit of a 64-bit integer.
  const bool is_plain = word.find_first_not_of("+-.0123456789eE") == nowhere;
  return is_plain && value == read.with_point ? std::string(word) : fmt::format("{:.17e}", value);
}

// A comment starts with "# ", so that a spreadsheet's "#N/A" is not taken for one. A pasted space
// becomes a plain one, unless three digits follow it and so it may group thousands.
std::string without_comments(std::string text) {
  for (const std::string_view space : {"\u00A0", "\u2009", "\u202F", "\u3000"}) {
    for (std::size_t at = 0; (at = text.find(space, at)) != nowhere; at += space.size()) {
      const std::size_t end =
          std::min(text.find_first_not_of("0123456789", at + space.size()), text.size());
      if (end != at + space.size() + 3) text.replace(at, space.size(), space.size(), ' ');
    }
  }
  if (text.starts_with("sep=")) text.replace(0, 2, "# ");  // Excel's name for its separator.
  for (std::size_t at = 0; (at = text.find("# ", at)) != std::string::npos;) {
    for (; at < text.size() && text[at] != '\n'; ++at) text[at] = ' ';
  }
  return text;
}

// Passing over an empty cell would move every later number to another element.
void refuse_empty_cell(std::string_view text, const DataWord& word) {
  const std::size_t line_start = word.gap.rfind('\n') + 1;
  const auto commas = std::ranges::count_if(word.gap.substr(line_start),
                                            [](char c) { return c == ',' || c == ';'; });
  if (commas > (line_start > 0 || word.gap.data() == text.data() ? 0 : 1))
    throw InputError(fmt::format("the cell before {} is empty; write its number, or remove it",
                                 excerpt(word.text)));
}

std::string numbers_in(std::string_view text, const user::ElementType& type) {
  if (std::ranges::any_of(text, [](unsigned char c) { return c < '\t'; }))
    throw InputError("it is no text; a file of raw elements must end in .bin or .raw");
  const bool commas = commas_separate(text, type);
  DecimalMark mark;
  bool has_comma_between = false;
  bool in_cells = false;
  for_each_word(text, commas, [&](const DataWord& word) {
    refuse_empty_cell(text, word);
    mark.learn(read_number(word.text));
    has_comma_between = has_comma_between || word.gap.find(',') != nowhere;
    in_cells =
        in_cells || word.gap.find_first_of(";\t") != nowhere || word.text.find(',') != nowhere;
  });
  std::string bytes;
  std::int64_t count = 0;
  for_each_word(text, commas, [&](const DataWord& word) {
    bytes += type.parse_lane(plain_number(word.text, mark, in_cells && !has_comma_between));
    if (++count % type.lanes == 0)
      bytes.append((type.stored_lanes() - type.lanes) * type.lane_bytes, '\0');
  });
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
  require(std::ssize(bytes) % type.bytes() == 0, "it ends in the middle of a {}", type.name());
  return bytes;
}

}  // namespace breakeven
