// Running the built programs as a user would, in a folder of their own.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace breakeven::test {

/// A new, empty folder that is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// The full name of a file in it.
  std::string operator/(const std::string& name) const { return path_ / name; }
  /// Writes a file and returns its full name.
  std::string write(const std::string& name, const std::string& content) const;

 private:
  std::filesystem::path path_;
};

struct Outcome {
  int status;  ///< the exit status, or 128 plus the signal
  std::string out;
  std::string err;
};

/// Runs a command, with `environment` ("NAME=value") added, for at most ten minutes.
Outcome run_program(const std::vector<std::string>& command,
                    const std::vector<std::string>& environment = {});

/// The full name of a program that is built beside the tests: "breakeven", "bench".
std::string built(const std::string& program);

/// The full name of a file of the repository.
std::string source_file(const std::string& relative);

std::string contents(const std::filesystem::path& file);

}  // namespace breakeven::test
