// Predicting how long a case will take to measure, from those that have been.
#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "breakeven/case.h"

namespace breakeven {

/// How thoroughly a list of cases is measured.
struct Effort {
  int repetitions = 5;
  double seconds = 0.002;  ///< of one repetition
  std::int64_t least_calls = 1;
  /// The pieces in which a host path's repetition is taken (slices.h). An offload, whose time is
  /// steadier, takes half as many, and a long call fewer.
  int slices = 1;
  /// The cases that race for a shape's first place take this many times their slices.
  int close_race_factor = 1;
  /// A case with a longer call is left out.
  double longest_call_seconds = HUGE_VAL;
  /// See CaseRecord.
  bool counters_in_every_row = true;
  /// No case is started once the results are this long.
  std::size_t most_bytes = SIZE_MAX;
  /// Also measures the cases that already have times.
  bool again = false;
  /// A step that is still running when the list's time is over is ended, and not blamed. For
  /// libraries that compile for minutes.
  bool cut_off = false;
  /// Nothing is left out for time, even past the run's limit.
  bool essential = false;
  /// The paths that a verdict needs most. They go first on each size, are never left out for being
  /// the costliest, and may take half as long again as the list's time.
  std::set<std::string> leads;
};

class CostModel {
 public:
  /// `set_up_seconds` is the whole preparation, less the data that a shape's cases share.
  void learn(const Case& id, double call_seconds, double set_up_seconds);

  /// Scaled up from the most similar case of the same path, so it errs towards too long.
  [[nodiscard]] double call_seconds(const Case& id) const;
  [[nodiscard]] double set_up_seconds(const Case& id) const;
  [[nodiscard]] int slices(const Case& id, const Effort& effort) const;
  [[nodiscard]] double repetition_seconds(const Case& id, const Effort& effort) const;
  [[nodiscard]] double case_seconds(const Case& id, const Effort& effort) const {
    return set_up_seconds(id) + effort.repetitions * repetition_seconds(id, effort);
  }

  /// The time to make the data and the reference that a shape's cases share.
  static double problem_seconds(const Case& id);

 private:
  struct Known {
    double log_work;
    double log_batch;
    double call_seconds;
    double overhead_seconds;
  };
  /// The known cases of the same path and kind, nearest first, three at most.
  [[nodiscard]] std::vector<Known> neighbours(const Case& id) const;

  std::map<Case, std::vector<Known>> known_;
};

/// The highest cost that a case may have if as many of these as possible are to fit in `seconds`.
double affordable_cost(std::vector<double> costs, double seconds);

}  // namespace breakeven
