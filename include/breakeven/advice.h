// Asking a profile whether to offload a shape. Every answer is for float32, and for blocks of 16x1
// where the shape is sparse.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/case.h"
#include "breakeven/profile.h"
#include "breakeven/shape.h"

namespace breakeven {

/// How the caller would use a path.
struct Usage {
  /// The calls that one hand-over of the weights serves; at least 1.
  double reuse = std::numeric_limits<double>::infinity();
  /// The most threads. 1 leaves out the threaded paths; 0 is all that were measured.
  int cores = 0;
  /// Lets the `io:in_place` cases compete.
  bool in_place = false;
  /// The paths that may be advised, such as those of `runnable_paths`. Empty allows all.
  std::vector<std::string> paths;
  /// The bytes of weights that the program goes through between two calls of the layer. Anything
  /// up to the layer's own size is a hot loop.
  std::int64_t working_set = 0;
  /// For a model, what the caller has measured; 0 leaves each to the estimate. The first is the
  /// asked work on the CPU, and the second what the GPU's runtime takes for each operator.
  double cpu_us = 0;
  double operator_us = 0;
};

enum class Verdict {
  cpu,
  offload,
  too_close,  ///< the gap between the two sides is within the uncertainty of their times
  no_gpu,     ///< no offload was measured, or the device is a CPU
  depends,    ///< something that the user knows decides, such as a size; the answer says what
};
enum class Source { measured, model, extrapolated };

/// The names that JSON output uses: "too_close", "measured".
std::string_view name_of(Verdict verdict);
std::string_view name_of(Source source);

struct PathTime {
  std::string path;
  Io io = Io::staged;
  double time_us = 0;
  double low_us = 0;  ///< `low_us` and `high_us` bound 90%
  double high_us = 0;
  Source source = Source::model;
  /// Of single periods of a workload that was timed; otherwise 0.
  double p99_us = 0;
};

struct Advice {
  Verdict verdict = Verdict::no_gpu;
  /// The path to take: the faster of the next two, and never an offload under `no_gpu`.
  PathTime best;
  PathTime best_cpu;
  std::optional<PathTime> best_offload;
  /// Every path that has data for this question, fastest first.
  std::vector<PathTime> paths;
};

/// Throws InputError where `usage` makes no sense, or no allowed CPU path has data for the shape.
Advice advise(const Profile& profile, const Shape& shape, const Usage& usage = {});

class PathSelector;

struct Choice {
  /// Empty where no allowed CPU path has data for the shape. It lives as long as the Chooser.
  std::string_view path;
  Io io = Io::staged;
  double time_us = 0;
};

/// Gives `Advice::best` alone, quickly and without allocating. Safe to share between threads.
class Chooser {
 public:
  /// Throws InputError where `usage` makes no sense.
  explicit Chooser(const Profile& profile, const Usage& usage = {});

  [[nodiscard]] Choice choose(const Shape& shape) const noexcept;

 private:
  std::shared_ptr<const PathSelector> selector_;
};

}  // namespace breakeven
