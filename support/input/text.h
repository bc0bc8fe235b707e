// Text as editors, shells and spreadsheets save it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace breakeven {

inline constexpr std::int64_t max_file_bytes = std::int64_t{256} << 20;

/// A file's bytes. Throws InputError where it cannot be read or is over `max_file_bytes`.
std::string read_file(const std::filesystem::path& file);

/// UTF-8 with "\n" line ends, from the encoding that a BOM names, or else from UTF-8. Any other
/// keeps its ASCII characters, and so its numbers, and has U+FFFD for most of the rest.
/// Throws InputError for an archive, a workbook or more than `max_file_bytes`.
std::string decode_text(std::string_view bytes, const std::string& source,
                        std::vector<std::string>* warnings = nullptr);

/// Without the white space at its ends, the invisible kinds that come with pasting included.
std::string_view trimmed(std::string_view text);

/// The ASCII letters and digits in lower case: "Calls per second" and "calls_per_second" agree.
std::string letters_and_digits(std::string_view text);

/// The start of a user's text in quotes, for a message.
std::string excerpt(std::string_view text);

inline bool is_among(std::string_view key, std::initializer_list<std::string_view> keys) {
  return std::find(keys.begin(), keys.end(), key) != keys.end();
}

inline std::ptrdiff_t line_ends(std::string_view text) { return std::ranges::count(text, '\n'); }

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

}  // namespace breakeven
