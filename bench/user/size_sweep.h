// Which sizes of a user's own work are measured, and for how long.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "bench/supervise/supervisor.h"
#include "model/advise/size_answer.h"

namespace breakeven {

struct SizeRange {
  /// "256..4M" for doublings, or a list such as "1000,2000". Throws InputError.
  explicit SizeRange(const std::string& text);

  /// The sizes within `factor` of `middle` that may be added: none for a list. Each is a multiple
  /// of the largest power of two, up to 256, that divides the first, so that it fills work-groups
  /// and vectors as that does.
  [[nodiscard]] std::vector<std::int64_t> near(double middle, double factor) const;

  /// Whether it is listed, or lies between the ends.
  [[nodiscard]] bool holds(std::int64_t n) const;

  /// Ascending.
  std::vector<std::int64_t> sizes;
  bool is_list = false;
  /// The user named no end, so the sweep ends where calls become too long to repeat.
  bool is_open = false;
};

/// The work that a supervisor's child times, on each of its paths.
struct SweptWork {
  /// As in the cases' names: on one line, and without a slash.
  std::string name;
  /// Each side in a message, such as "The kernel fir".
  std::string cpu_side;
  std::string offload_side;
  /// Of all arrays at a size; 0 where the child minds its own memory.
  std::function<std::int64_t(std::int64_t)> bytes = [](std::int64_t) { return 0; };
  /// Of one repetition in a quick run. A runtime with threads of its own needs longer to settle.
  double repetition_seconds = 0.002;
  /// Times all sizes of one path before the next path's. In short turns a GPU under Vulkan stays
  /// slower than in a loop, and so does a pool of threads that falls asleep.
  bool path_by_path = false;
};

/// Empty where nothing has been timed on both sides.
std::optional<SizeAnswer> answer_so_far(const ResultsLog& log);

/// Drops the sizes that this machine's memory cannot hold. Throws InputError where that leaves
/// none, or a flag makes no sense at one of the others.
void fit_to_memory(SizeRange& range, const SweptWork& work);

/// For a command that has already taken `seconds_used`.
SupervisorOptions sweep_time_limits(bool quick, double seconds_used);

/// Goes up the range until either side's first path fails, times every path below that, and then
/// spends its time near the crossings. The times and notes go to the supervisor's log.
void sweep_sizes(Supervisor& supervisor, const SweptWork& work, const SizeRange& range, bool quick);

}  // namespace breakeven
