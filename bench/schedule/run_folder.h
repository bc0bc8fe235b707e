// Where `breakeven run` leaves its files.
#pragma once

#include "bench/supervise/results_log.h"

namespace breakeven {

/// results/<cpu>-<device>.
std::filesystem::path default_run_folder(const std::string& device);

/// The profile of this machine's one run in results/. Throws InputError for none, or several.
std::filesystem::path profile_of_this_machine();

/// A processor's or a device's name as part of a folder's: lower-case letters, digits and dashes.
std::string folder_word(std::string_view name);

/// Renames a file or folder that is in the way to the first free "<name>-1", "<name>-2" and so on.
void set_aside(const std::filesystem::path& path);

/// What a sweep over sizes writes beside results.json.
inline const std::vector<std::string> sweep_files = {"report.md", "report.html", "kernel.png"};

/// A folder that holds one run at a time. It never loses an earlier one, and neither replaces nor
/// moves a file that breakeven did not write.
class RunFolder {
 public:
  /// Throws InputError where a user's file is in the way of results.json or of `names`, the other
  /// files that the run will write.
  static void check(const std::filesystem::path& path, const std::vector<std::string>& names);

  /// Checks and creates it, and moves the partial file of a run that was killed into `incomplete/`.
  /// Throws InputError where it cannot, or where another run is using it.
  explicit RunFolder(std::filesystem::path path, std::vector<std::string> names = sweep_files);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  [[nodiscard]] std::string name() const { return path_.filename(); }

  /// Holds every finished repetition while the run goes on.
  [[nodiscard]] std::filesystem::path partial_file() const {
    return path_ / "results.partial.json";
  }

  /// A folder without another run's files. That is this one, whose earlier run moves to
  /// `previous/`; or `incomplete/`, since a run that failed displaces none.
  [[nodiscard]] std::filesystem::path make_room(bool failed) const;

  /// Writes results.json there and returns the folder. Where it throws, the partial file stays.
  [[nodiscard]] std::filesystem::path save(const ResultsLog& log, bool failed) const;

 private:
  [[nodiscard]] std::filesystem::path empty_subfolder(const char* name) const;

  std::filesystem::path path_;
  std::vector<std::string> names_;
  int lock_;
};

}  // namespace breakeven
