#include "support/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unicode/utf8.h>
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
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  std::size_t length = 0;
  UChar32 code = 0;
  U8_NEXT(bytes, length, text.size(), code);  // NOLINT(bugprone-inc-dec-in-conditions)
  return code < 0 ? 0 : length;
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
