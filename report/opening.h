// The verdict in plain words, with which a report opens.
#pragma once

#include <string>
#include <vector>

#include "report/findings.h"

namespace breakeven {

struct Opening {
  /// "Stay on the CPU."
  std::string headline;
  std::string reason;
  /// What would change the answer, and what to keep in mind.
  std::vector<std::string> points;
};

Opening opening_of(const Findings& findings);

/// Where a crossover starts to pay, for a table: "from 9", "already", "never, up to 4,096" or "not
/// measured". `format` is given the value's text.
std::string break_even_text(const Crossover& crossover, std::string_view format = "{0}");

/// "one second of speech", "one second of work" or "one pass".
std::string work_unit(const WorkloadAdvice& advice, bool is_lpcnet);

}  // namespace breakeven
