#include "bench/supervise/run_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "breakeven/error.h"
#include "cases/files.h"

namespace breakeven {

std::string folder_word(std::string_view name) {
  constexpr std::size_t longest = 48;
  std::string word;
  for (; !name.empty() && word.size() < longest; name.remove_prefix(1)) {
    if (name.starts_with("(R)") || name.starts_with("(TM)")) name.remove_prefix(name.find(')'));
    const char c =
        name[0] >= 'A' && name[0] <= 'Z' ? static_cast<char>(name[0] - 'A' + 'a') : name[0];
    if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) {
      word += c;
    } else if (!word.empty() && word.back() != '-') {
      word += '-';
    }
  }
  if (word.ends_with('-')) word.pop_back();
  return word.empty() ? "unnamed" : word;
}

RunFolder::RunFolder(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  if (error) {
    throw InputError(
        fmt::format("cannot create the folder {}: {}", path_.string(), error.message()));
  }
  lock_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // A file system without locks gives another error, and is used all the same.
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock_);
    throw InputError(fmt::format(
        "another run is writing to {}: wait, or name another folder with -o", path_.string()));
  }
}

RunFolder::~RunFolder() {
  if (lock_ >= 0) close(lock_);
}

std::filesystem::path RunFolder::save(const ResultsLog& log, bool failed) const {
  const bool beside = failed && std::filesystem::exists(path_ / "results.json");
  std::filesystem::path folder = beside ? path_ / "incomplete" : path_;
  try {
    std::filesystem::create_directories(folder);
    write_file_atomically(folder / "results.json", log.text());
  } catch (const std::exception& error) {
    throw std::runtime_error(
        fmt::format("{}. The finished cases are in {}, which 'breakeven fit' reads", error.what(),
                    printable(partial_file().string())));
  }
  std::filesystem::remove(partial_file());
  if (beside)
    fmt::print(stderr, "The earlier run in {} is kept, since this one failed.\n",
               printable(path_.string()));
  return folder;
}

}  // namespace breakeven
