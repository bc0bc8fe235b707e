#include "model/input/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "breakeven/error.h"
#include "cases/files.h"
#include "model/input/readers.h"

namespace breakeven {
namespace {

using namespace std::string_view_literals;

[[noreturn]] void throw_too_large(const std::string& source) {
  throw InputError(
      fmt::format("{}: the file is over the limit of {} MiB", source, max_file_bytes >> 20));
}

void append_utf8(std::string& text, char32_t code) {
  if (code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) code = 0xFFFD;
  const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::array<unsigned, 4> lead = {0, 0xC0, 0xE0, 0xF0};
  text += static_cast<char>(lead[more] | code >> (6 * more));
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
}

// UTF-16 (`width` 2) or UTF-32. Half a unit at the end of a file that was cut off is dropped.
std::string from_wide(std::string_view bytes, std::size_t width, bool big_endian) {
  const auto unit = [&](std::size_t at) {
    char32_t code = 0;
    for (std::size_t i = 0; i < width; ++i) {
      code = code << 8 | static_cast<unsigned char>(bytes[at + (big_endian ? i : width - 1 - i)]);
    }
    return code;
  };
  std::string text;
  text.reserve(bytes.size() / width);
  for (std::size_t at = 0; at + width <= bytes.size(); at += width) {
    char32_t code = unit(at);
    if (code >> 10 == 0x36 && at + 2 * width <= bytes.size() && unit(at + width) >> 10 == 0x37) {
      at += width;
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    append_utf8(text, code);
  }
  return text;
}

// Keeps what is UTF-8, and takes any other byte for Windows-1252, as Excel's plain "CSV" is.
std::string from_narrow(std::string_view bytes) {
  constexpr std::u32string_view from_0x80 =
      U"€\uFFFD‚ƒ„…†‡ˆ‰Š‹Œ\uFFFDŽ\uFFFD\uFFFD‘’“”•–—˜™š›œ\uFFFDžŸ";
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const auto* wide = std::find_if(bytes.begin(), bytes.end(), [](char c) { return c & 0x80; });
    const std::size_t length = wide != bytes.begin() ? wide - bytes.begin() : utf8_length(bytes);
    if (length == 0) {
      const auto byte = static_cast<unsigned char>(bytes.front());
      append_utf8(text, byte < 0xA0 ? from_0x80[byte - 0x80] : byte);
    }
    text += bytes.substr(0, length);
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return text;
}

std::string to_utf8(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE\0\0"sv)) return from_wide(bytes, 4, false);
  if (bytes.starts_with("\0\0\xFE\xFF"sv)) return from_wide(bytes, 4, true);
  // Without a BOM, UTF-16 shows as a zero in every other byte of our mostly ASCII files.
  const std::size_t sample = std::min<std::size_t>(bytes.size(), 4096);
  std::array<std::size_t, 2> zeros{};
  for (std::size_t i = 0; i < sample; ++i) zeros[i % 2] += bytes[i] == 0 ? 1 : 0;
  const auto zeros_at = [&](int side) { return zeros[side] > zeros[1 - side] + sample / 4; };
  if (bytes.starts_with("\xFF\xFE") || zeros_at(1)) return from_wide(bytes, 2, false);
  if (bytes.starts_with("\xFE\xFF") || zeros_at(0)) return from_wide(bytes, 2, true);
  return from_narrow(bytes);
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

std::string decode_text(std::string_view bytes, const std::string& source) {
  if (bytes.size() > max_file_bytes) throw_too_large(source);
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\xD0\xCF\x11\xE0") ||
      bytes.starts_with("\x1F\x8B")) {
    throw InputError(source + ": this is a workbook or an archive; save it as CSV, or unpack it");
  }
  std::string text = to_utf8(bytes);
  // A crash can leave zeros at the end, and DOS tools leave Ctrl-Z.
  text.erase(text.find_last_not_of("\0\x1A"sv) + 1);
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
