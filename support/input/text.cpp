#include "support/input/text.h"

#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "breakeven/error.h"
#include "support/files.h"
#include "support/require.h"

namespace breakeven {
namespace {

using namespace std::string_view_literals;

[[noreturn]] void throw_too_large(const std::string& source) {
  throw InputError(
      fmt::format("{}: the file is over the limit of {} MiB", source, max_file_bytes >> 20));
}

}  // namespace

std::string read_file(const std::filesystem::path& file) {
  const auto failure = [&] {
    return InputError(fmt::format("cannot read {}: {}", file.string(), std::strerror(errno)));
  };
  const auto close = [](std::FILE* opened) { std::fclose(opened); };
  const std::unique_ptr<std::FILE, decltype(close)> stream(std::fopen(file.c_str(), "rbe"), close);
  if (!stream) throw failure();
  std::string bytes;
  std::error_code no_size;  // A pipe has none, and is measured as it is read.
  if (const auto size = std::filesystem::file_size(file, no_size); !no_size) {
    if (size > max_file_bytes) throw_too_large(file.string());
    bytes.reserve(size);
  }
  std::array<char, 1 << 16> block;
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), stream.get())) {
    if (bytes.size() + count > max_file_bytes) throw_too_large(file.string());
    bytes.append(block.data(), count);
  }
  if (std::ferror(stream.get()) != 0) throw failure();
  return bytes;
}

std::string decode_text(std::string_view bytes, const std::string& source,
                        std::vector<std::string>* warnings) {
  if (bytes.size() > max_file_bytes) throw_too_large(source);
  require(!bytes.starts_with("PK\3\4") && !bytes.starts_with("\xD0\xCF\x11\xE0") &&
              !bytes.starts_with("\x1F\x8B"),
          "{}: this is a workbook or an archive; save it as CSV, or unpack it", source);
  // ICU's statistical detector is no help: it takes many a table in Windows-1252 for UTF-16.
  UErrorCode status = U_ZERO_ERROR;
  const auto size = static_cast<int>(bytes.size());
  const char* marked = ucnv_detectUnicodeSignature(std::data(bytes), size, nullptr, &status);
  std::string text;
  icu::UnicodeString(std::data(bytes), size, marked != nullptr ? marked : "UTF-8")
      .toUTF8String(text);
  if (warnings != nullptr && marked == nullptr && text != bytes) {
    warnings->push_back(source + ": the file is not UTF-8; if names look wrong, save it as UTF-8");
  }
  // A crash can leave zeros at the end, and DOS tools leave Ctrl-Z.
  text.erase(text.find_last_not_of("\0\x1A"sv) + 1);
  // These pad the digits of UTF-16 and UTF-32 that have no BOM. A longer run is damage, and stays.
  if (text.find("\0\0\0\0"sv) == text.npos) std::erase(text, '\0');
  std::size_t kept = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\xEF' && text.compare(i, 3, "\uFEFF") == 0) {
      i += 2;  // Joined files have a BOM in the middle too.
    } else if (text[i] != '\r') {
      text[kept++] = text[i];
    } else if (text[i + 1] != '\n' && text[i + 1] != '\r') {
      text[kept++] = '\n';
    }
  }
  text.resize(kept);
  return text;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::array<std::string_view, 8> spaces = {" ",      "\t",     "\n",     "\u00A0",
                                                      "\u2009", "\u200B", "\u202F", "\u3000"};
  const auto plain = [](char c) { return c > ' ' && c < 0x7F; };
  for (std::size_t before = 0; before != text.size();) {
    if (text.empty() || (plain(text.front()) && plain(text.back()))) break;
    before = text.size();
    for (const std::string_view space : spaces) {
      while (text.starts_with(space)) text.remove_prefix(space.size());
      while (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string letters_and_digits(std::string_view text) {
  std::string key;
  for (const char c : text) {
    if (is_digit(c) || is_letter(c)) key += static_cast<char>(c | 0x20);
  }
  return key;
}

std::string excerpt(std::string_view text) {
  std::size_t end = std::min<std::size_t>(text.size(), 80);
  while (end > 0 && end < text.size() && (text[end] & 0xC0) == 0x80) --end;
  return fmt::format("'{}{}'", printable(text.substr(0, end)), end < text.size() ? "..." : "");
}

}  // namespace breakeven
