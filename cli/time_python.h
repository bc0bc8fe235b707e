// Timing in the user's Python, where python/serve.py takes bench's place.
#pragma once

#include "cli/sweep.h"

namespace breakeven {

struct PythonSweep {
  std::string python = "python3";
  std::optional<double> tolerance;
  /// For serve.py.
  std::vector<std::string> words;
  SweepFlags flags;

  void declare(Command& command, const std::string& default_sizes);
  /// Declares a flag that serve.py reads. Without `help` it is hidden.
  void pass_on(Command& command, const std::string& flag, const char* form, const char* help);
  [[nodiscard]] int run(SweptWork work) const;
};

}  // namespace breakeven
