// What the commands that time two versions over a size share: flags, the folder and the answer.
#pragma once

#include "bench/schedule/run_folder.h"
#include "bench/user/size_sweep.h"
#include "support/process/command.h"

namespace breakeven {

struct SweepFlags {
  /// Empty where it is not given.
  std::string sizes;
  std::string folder;
  bool quick = false;
  bool json = false;

  void declare(Command& command, const std::string& default_sizes);
  /// The folder that was asked for, or else results/<name>-<device>.
  [[nodiscard]] std::string folder_for(const std::string& name, const std::string& device) const;
};

/// A file's name without its folder and extension, as the cases of its work are called.
std::string work_name(const std::filesystem::path& file);

/// Saves the results, writes the report, prints the answer, and returns the exit status. `failed`
/// says that a failure has been told.
int save_and_answer(const ResultsLog& log, const RunFolder& files, bool failed,
                    const SweepFlags& flags);

/// The same, after a sweep by this supervisor. `after` may add notes to what was measured.
int sweep_and_answer(Supervisor& supervisor, const SweptWork& work, const SizeRange& range,
                     const SweepFlags& flags, void (*after)(ResultsLog&) = nullptr);

}  // namespace breakeven
