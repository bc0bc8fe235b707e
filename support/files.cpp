#include "support/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "breakeven/error.h"

namespace breakeven {
namespace {

[[noreturn]] void throw_write_error(const std::filesystem::path& file, int error) {
  const std::string message =
      fmt::format("cannot write {}: {}", printable(file.string()), std::strerror(error));
  if (error == ENOENT || error == ENOTDIR || error == EISDIR || error == EACCES) {
    throw InputError(message);
  }
  throw std::runtime_error(message);
}

}  // namespace

std::vector<std::filesystem::path> folder_entries(const std::filesystem::path& folder) {
  std::error_code error;
  std::vector<std::filesystem::path> entries;
  for (std::filesystem::directory_iterator it(folder, error); !error && it != end(it);
       it.increment(error)) {
    entries.push_back(it->path());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

int write_all(int descriptor, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = write(descriptor, content.data(), content.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) content.remove_prefix(static_cast<std::size_t>(written));
  }
  return 0;
}

std::size_t utf8_length(std::string_view text) {
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x80) return 1;
  const std::size_t length = byte(0) >= 0xF0 ? 4 : byte(0) >= 0xE0 ? 3 : 2;
  if (byte(0) < 0xC2 || byte(0) > 0xF4 || text.size() < length) return 0;
  unsigned code = byte(0) & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((byte(i) & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte(i) & 0x3FU);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  return overlong || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF) ? 0 : length;
}

void write_file_atomically(const std::filesystem::path& file, std::string_view content) {
  struct stat old {};
  const bool exists = stat(file.c_str(), &old) == 0;
  const bool direct = exists && !S_ISREG(old.st_mode);
  const auto target = exists && !direct ? std::filesystem::canonical(file) : file;
  const std::string scratch =
      direct ? target.string() : fmt::format("{}.{}.tmp", target.string(), getpid());

  const int descriptor = open(scratch.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) throw_write_error(file, errno);
  if (exists && !direct) fchmod(descriptor, old.st_mode & 0777);
  int error = write_all(descriptor, content);
  if (error == 0 && !direct && fsync(descriptor) != 0) error = errno;
  if (close(descriptor) != 0 && error == 0) error = errno;
  if (error == 0 && !direct && rename(scratch.c_str(), target.c_str()) != 0) error = errno;
  if (error == 0) return;
  if (!direct) unlink(scratch.c_str());
  throw_write_error(file, error);
}

std::string printable(std::string_view text) {
  std::string clean;
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    const auto first = static_cast<unsigned char>(text[0]);
    if (length == 0) {
      clean += "\uFFFD";
    } else if (first < 0x20 || first == 0x7F ||
               (first == 0xC2 && static_cast<unsigned char>(text[1]) < 0xA0)) {
      clean += ' ';
    } else {
      clean += text.substr(0, length);
    }
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return clean;
}

std::filesystem::path file_or_within(const std::filesystem::path& given, std::string_view name) {
  std::error_code missing;
  return std::filesystem::is_directory(given, missing) ? given / name : given;
}

}  // namespace breakeven
