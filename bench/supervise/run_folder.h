// Where `breakeven run` leaves its files.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "bench/supervise/results_log.h"

namespace breakeven {

/// A processor's or a device's name as part of a folder's: lower-case letters, digits and dashes.
std::string folder_word(std::string_view name);

class RunFolder {
 public:
  /// Creates it. Throws InputError where it cannot, or where another run is using it.
  explicit RunFolder(std::filesystem::path path);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  /// Holds every finished repetition while the run goes on.
  [[nodiscard]] std::filesystem::path partial_file() const {
    return path_ / "results.partial.json";
  }

  /// Writes results.json and returns its folder: this one, or `incomplete/` in it where a failed
  /// run would replace earlier results. Where it throws, the partial file stays.
  [[nodiscard]] std::filesystem::path save(const ResultsLog& log, bool failed) const;

 private:
  std::filesystem::path path_;
  int lock_;
};

}  // namespace breakeven
