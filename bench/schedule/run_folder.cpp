#include "bench/schedule/run_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "breakeven/error.h"
#include "breakeven/profile.h"
#include "kernels/cpu/instruction_set.h"
#include "support/files.h"
#include "support/host.h"
#include "support/own_files.h"
#include "support/require.h"

namespace breakeven {

namespace {

// Anything else in the folder is the user's.
std::vector<std::filesystem::path> files_of_run(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files = own_plots(folder);
  for (const char* name : {"results.json", "profile.json", "report.md", "report.html"}) {
    if (is_own_file(folder / name)) files.push_back(folder / name);
  }
  return files;
}

// A folder is renamed with all that it holds.
void require_movable(const std::filesystem::path& folder) {
  if (!is_directory(folder) && exists(symlink_status(folder)))
    throw InputError(printable(folder.string()) + " is in the way of an earlier run; move it");
  for (const auto& file : folder_entries(folder)) require_replaceable(folder, {file.filename()});
}

}  // namespace

void set_aside(const std::filesystem::path& path) {
  if (!exists(symlink_status(path))) return;
  int number = 1;
  const auto numbered = [&] { return fmt::format("{}-{}", path.string(), number); };
  while (exists(std::filesystem::symlink_status(numbered()))) ++number;
  std::filesystem::rename(path, numbered());
}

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

std::filesystem::path default_run_folder(const std::string& device) {
  return fmt::format("results/{}-{}", folder_word(host_cpu_name()), folder_word(device));
}

std::filesystem::path profile_of_this_machine() {
  std::vector<std::string> runs;
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator("results", no_folder)) {
    try {
      const Machine machine = Profile::load(entry.path() / "profile.json").machine();
      if (machine.cpu == host_cpu_name() && machine.instruction_set == set_name(best_set()))
        runs.push_back(entry.path());
    } catch (const InputError&) {
      continue;  // It is no run, or none that this version reads.
    }
  }
  // Virtual machines share their processors' names, so a folder that `run` named here comes first.
  const auto named_otherwise = [](const std::string& run) {
    return !run.starts_with("results/" + folder_word(host_cpu_name()) + '-');
  };
  if (!std::ranges::all_of(runs, named_otherwise)) std::erase_if(runs, named_otherwise);
  if (runs.size() == 1) return std::filesystem::path(runs[0]) / "profile.json";
  std::ranges::sort(runs);
  throw InputError(
      runs.empty()
          ? "results/ holds no run of this machine: make one with 'breakeven run', or name one "
            "with --profile"
          : fmt::format("results/ holds several runs of this machine: name one with --profile ({})",
                        fmt::join(runs, ", ")));
}

void RunFolder::check(const std::filesystem::path& path, const std::vector<std::string>& names) {
  require_replaceable(path, names);
  for (const char* name : {"results.json", "results.partial.json"})
    require_replaceable(path / name, FileKind::results);
  if (files_of_run(path).empty()) return;
  for (const char* name : {"previous", "incomplete"}) require_movable(path / name);
}

RunFolder::RunFolder(std::filesystem::path path, std::vector<std::string> names)
    : path_(std::move(path)), names_(std::move(names)) {
  check(path_, names_);
  std::error_code error;
  std::filesystem::create_directories(path_, error);
  require(!error, "cannot create the folder {}: {}", path_.string(), error.message());
  lock_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // A file system without locks gives another error, and is used all the same.
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(lock_);
    throw InputError(fmt::format(
        "another run is writing to {}: wait, or name another folder with -o", path_.string()));
  }
  if (!exists(partial_file())) return;
  const auto kept = empty_subfolder("incomplete") / partial_file().filename();
  std::filesystem::rename(partial_file(), kept);
  fmt::print(stderr, "The cases of an unfinished run are now in {}\n", printable(kept.string()));
}

RunFolder::~RunFolder() {
  if (lock_ >= 0) close(lock_);
}

std::filesystem::path RunFolder::empty_subfolder(const char* name) const {
  require_movable(path_ / name);
  if (!folder_entries(path_ / name).empty()) set_aside(path_ / name);
  std::filesystem::create_directory(path_ / name);
  return path_ / name;
}

std::filesystem::path RunFolder::make_room(bool failed) const {
  const std::vector<std::filesystem::path> earlier = files_of_run(path_);
  // The user may have saved a file here while the run went on.
  check(path_, names_);
  if (earlier.empty()) return path_;
  if (failed) {
    fmt::print(stderr, "The earlier run in {} is kept, since this one failed.\n",
               printable(path_.string()));
    return empty_subfolder("incomplete");
  }
  const std::filesystem::path previous = empty_subfolder("previous");
  for (const auto& file : earlier) std::filesystem::rename(file, previous / file.filename());
  fmt::print(stderr, "The earlier run is now in {}\n", printable(previous.string()));
  return path_;
}

std::filesystem::path RunFolder::save(const ResultsLog& log, bool failed) const {
  try {
    // On a full disk this fails before any file has moved.
    write_file_atomically(partial_file(), log.text());
    std::filesystem::path folder = make_room(failed);
    std::filesystem::rename(partial_file(), folder / "results.json");
    return folder;
  } catch (const std::exception& error) {
    throw std::runtime_error(
        fmt::format("{}. The finished cases are in {}, which 'breakeven fit' reads", error.what(),
                    printable(partial_file().string())));
  }
}

}  // namespace breakeven
