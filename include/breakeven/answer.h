// Whether the GPU wins, as data. Estimates and measurements both end here, and printers render it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "breakeven/advice.h"
#include "breakeven/workload.h"

namespace breakeven {

/// A change of winner along one quantity, such as the streams or a size.
struct Crossing {
  /// Where the two sides' times meet.
  double at = 0;
  /// Its interval, inside which the verdict is `too_close`. `high` is infinite where no side
  /// clearly wins above it.
  double low = 0;
  double high = 0;
  /// Who wins above it.
  bool offload_wins = false;
};

/// A range of values at which the verdict is `cpu`, or `offload`.
struct Win {
  Verdict verdict = Verdict::cpu;
  double first = 0;
  double last = 0;
};

/// One quantity, moved while all else stays as asked. It compares times, whatever the device is.
struct Crossover {
  /// From where the offload wins; the least value where it wins from the start. Empty for never.
  std::optional<Crossing> break_even;
  /// Both ascend. A lead that comes and goes without ever being clear is no crossing.
  std::vector<Crossing> crossings;
  std::vector<Win> wins;
  /// "Never" holds between these. They are 0 where there is no data to move the quantity by.
  double searched_from = 0;
  double searched_to = 0;
  /// Whether `break_even` lies outside the measured range.
  bool extrapolated = false;
  /// The asked value, where the offload's time is the lower one there.
  std::optional<double> pays_at;

  [[nodiscard]] bool was_searched() const { return searched_to > 0; }
};

/// The most streams that a path finishes within a period, in 99 periods of 100.
struct Capacity {
  std::string path;
  int streams = 0;
  int low = 0;
  int high = 0;
  /// Memory, or the measurements, ended before the period did.
  bool or_more = false;
};

/// `Advice` has the verdict and both sides' times. For a workload those are of one period or pass,
/// and `Crossover` is over the streams.
struct Answer : Advice, Crossover {
  /// Sentences: what was taken for granted, what the times do not cover, and what else to know.
  std::vector<std::string> assumed;
  std::vector<std::string> left_out;
  std::vector<std::string> notes;
  /// For a workload with a period, one for each of `paths`.
  std::vector<Capacity> capacities;
  /// For a model: its operators in one period, and the time for each below which the GPU still
  /// wins. That is 0 where it loses even in one submission, and empty without a GPU.
  double operators = 0;
  std::optional<double> operator_budget_us;

  /// That of the side's path which holds the most. Null without any.
  [[nodiscard]] const Capacity* capacity(bool offload) const;
};

/// Throws InputError where the question makes no sense, no allowed CPU path has data for a step, or
/// the work does not fit the host's memory.
Answer advise(const Profile& profile, const Workload& workload, const Usage& usage = {},
              int streams = 1);

}  // namespace breakeven
