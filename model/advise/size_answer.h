// From what size one version of some work beats another, whatever program timed them.
#pragma once

#include "breakeven/answer.h"
#include "breakeven/executor.h"
#include "model/predict/size_curve.h"

namespace breakeven {

/// The keys of the notes by which a source of times describes its results.
namespace size_note {
/// Prefixes. Each note is one sentence of the answer's list, in the order of their keys.
inline const std::string assumed = "assumed:";
inline const std::string left_out = "left_out:";
/// A prefix. Each note is a number, which the JSON gives under the rest of its key.
inline const std::string figure = "figure:";
/// What the size counts, such as "tokens" (default: "n"); and "yes" where the work has no other.
inline constexpr const char* size_name = "size_name";
inline constexpr const char* one_size = "one_size";
/// What runs the offload, for where the device is no GPU (default: "OpenCL").
inline constexpr const char* runtime = "runtime";
/// Where no GPU could be timed: what a profile expects of one, or why nothing does.
inline constexpr const char* estimate = "estimate";
/// What to do next, with which the answer ends.
inline constexpr const char* next_step = "next_step";
/// Which side failed, where and how.
inline constexpr const char* failure = "kernel_failure";
/// The end of the range that was asked for.
inline constexpr const char* last_size = "last_size";
/// Of `time-kernel`: the compiler of the CPU function, and its flags.
inline constexpr const char* cpu_build = "cpu_build";
/// Of `time-kernel`: the arrays that were both uploaded and downloaded.
inline constexpr const char* both_ways = "both_ways";
}  // namespace size_note

/// From the counters `first_call_us` and `cpu_threads`.
struct SizePath : PathTime {
  std::optional<double> first_call_us;
  std::optional<double> threads;
};

struct SizeResult {
  std::int64_t n = 0;
  /// Each side's fastest path. The offload is empty only where it is so at every size.
  SizePath cpu;
  std::optional<SizePath> offload;
  /// By the times alone, whatever the device is.
  Verdict verdict = Verdict::no_gpu;
  /// Fastest first.
  std::vector<SizePath> paths;
  /// Of `offload`. Each has a wait of its own, so together they take longer than the call.
  std::optional<Phases> phases;

  [[nodiscard]] double speedup() const { return cpu.time_us / offload->time_us; }
};

/// What each further element costs, over the last doubling of the size.
struct MarginalCost {
  double cpu_us = 0;
  double offload_us = 0;
  /// Where the two lines would meet, if the offload's is the flatter.
  std::optional<double> meet_at_n;
};

/// What the offload costs before it is warm, at the size where it does best.
struct WarmUp {
  double first_call_us = 0;
  /// The calls whose savings make up for that. Empty where there are no savings.
  std::optional<double> repaid_after_calls;
};

/// The verdict is `depends` where the winner changes inside the range. The crossings compare times
/// alone, whatever the device is. The times of `Advice` are those of `best_for_offload`.
struct SizeAnswer : Answer {
  Machine machine;
  std::map<std::string, std::string> notes;
  std::string name;
  /// The offload that is fastest on the whole where one wins, or else at all sizes.
  std::string mode;
  /// Empty where noise could reverse the order of the two.
  std::optional<MarginalCost> marginal;
  std::optional<WarmUp> warm_up;
  /// Ascending, and never empty.
  std::vector<SizeResult> sizes;
  std::vector<SizeCurve> curves;

  [[nodiscard]] std::string note(const char* key, const char* otherwise = "") const {
    return notes.contains(key) ? notes.at(key) : otherwise;
  }
  [[nodiscard]] const SizeResult& nearest(double n) const;
  /// The size with the narrowest lead, of either side. It needs an offload.
  [[nodiscard]] const SizeResult& closest() const;
  /// The smallest size where there is no offload.
  [[nodiscard]] const SizeResult& best_for_offload() const;
};

/// Empty where the results have no CPU's time of a `user` case, or none at an offload's size.
std::optional<SizeAnswer> answer_sizes(const Results& results);

}  // namespace breakeven
