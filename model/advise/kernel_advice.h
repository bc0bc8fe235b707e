// From what size a user's kernel beats their CPU function.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "breakeven/executor.h"
#include "breakeven/results.h"
#include "model/predict/size_curve.h"

namespace breakeven {

/// One size that both sides were timed at.
struct SizeResult {
  std::int64_t n = 0;
  PathTime cpu;
  PathTime offload;
  /// By the times alone, whatever the device is.
  Verdict verdict = Verdict::too_close;
  /// Fastest first.
  std::vector<PathTime> paths;
  /// Of `offload`. Each has a wait of its own, so together they take longer than the call.
  std::optional<Phases> phases;
  /// The cores that the CPU function kept busy.
  double cpu_cores = 1;

  [[nodiscard]] double speedup() const { return cpu.time_us / offload.time_us; }
};

/// A change of winner, between two sizes at which the intervals do not overlap.
struct SizeCrossing {
  double n = 0;
  /// Where the ends of the two sides' 90% intervals cross.
  double low_n = 0;
  double high_n = 0;
  /// Who wins above it.
  bool offload_wins = false;
};

/// What each further element costs, over the last doubling of the size.
struct MarginalCost {
  double cpu_us = 0;
  double offload_us = 0;
  /// Where the two lines would meet, if the offload's is the flatter.
  std::optional<double> meet_at_n;
};

/// The keys of the notes that `time-kernel` adds to its results.
namespace kernel_note {
/// The compiler of the CPU function, and its flags.
inline constexpr const char* cpu_build = "cpu_build";
/// The arrays that were both uploaded and downloaded.
inline constexpr const char* both_ways = "both_ways";
/// Which of the function and the kernel failed, where and how.
inline constexpr const char* failure = "kernel_failure";
/// The end of the range that was asked for.
inline constexpr const char* last_size = "last_size";
}  // namespace kernel_note

struct KernelAdvice {
  Machine machine;
  std::map<std::string, std::string> notes;
  std::string kernel;
  /// `offload` where it clearly wins at some size, and `cpu` where it clearly loses at all.
  Verdict verdict = Verdict::no_gpu;
  /// The first crossing that the offload wins; the smallest size where it wins from there. Empty
  /// for never. Like the crossings, it compares times alone.
  std::optional<SizeCrossing> break_even;
  std::vector<SizeCrossing> crossings;
  /// The memory mode that is fastest on the whole where the offload wins, or else at all sizes.
  std::string mode;
  /// Empty where noise could reverse the order of the two.
  std::optional<MarginalCost> marginal;
  /// Ascending, and never empty.
  std::vector<SizeResult> sizes;
  std::vector<SizeCurve> curves;

  /// Empty where there is none.
  [[nodiscard]] std::string note(const char* key) const {
    return notes.contains(key) ? notes.at(key) : "";
  }
  [[nodiscard]] const SizeResult& nearest(double n) const;
  /// The size with the narrowest lead, of either side.
  [[nodiscard]] const SizeResult& closest() const;
  [[nodiscard]] const SizeResult& best_for_offload() const;
};

/// Empty where no size has both a CPU's time and an offload's.
std::optional<KernelAdvice> advise_kernel(const Results& results);

}  // namespace breakeven
