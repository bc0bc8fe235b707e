// The results of any Google Benchmark program as a source of times.
#pragma once

#include "bench/supervise/results_log.h"
#include "bench/user/size_sweep.h"

namespace breakeven {

struct RowChoice {
  /// Regular expressions, each searched for in the rows' names.
  std::string cpu;
  std::string gpu;
  /// An argument's name, or its position from 1. Empty takes the one that varies.
  std::string over;
  /// Empty takes all.
  std::optional<SizeRange> range;
};

/// Adds the chosen rows to the log as cases called `name`, and a note on the sizes that are
/// missing. Throws InputError where they do not make two sides with a size in common.
void import_benchmark_rows(const std::string& file, const RowChoice& choice,
                           const std::string& name, ResultsLog& log);

}  // namespace breakeven
