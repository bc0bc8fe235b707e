// LPCNet's whole frame, from the lpcnet_frame cases. Their weights are random.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/advice.h"
#include "model/advise/capacity.h"
#include "model/advise/crossovers.h"

namespace breakeven {

struct FramePath {
  std::string path;
  std::vector<std::pair<int, PathTime>> points;  ///< at each count that was timed, ascending
  /// At the asked stream count.
  PathTime frame;
  double p99_us = 0;
  HeldStreams held;
  /// The largest measured count whose p99 was within the 10 ms frame.
  int most_streams_measured = 0;
  /// The sum of the layers' predicted times for this frame, where the path runs them one by one
  /// and the frame is not extrapolated. That also holds the activations and the sampling.
  std::optional<double> layers_us;
};

struct FrameAdvice {
  int streams = 1;
  Verdict verdict = Verdict::no_gpu;
  std::string best;
  /// The fastest of each side.
  PathTime cpu;
  std::optional<PathTime> offload;
  std::vector<FramePath> paths;  ///< fastest first
  /// The stream count from which the best offload beats the best CPU path.
  Crossover gpu_wins_from;
};

/// Empty where no CPU path's frame was measured.
std::optional<FrameAdvice> advise_frame(const Profile& profile, const Usage& usage = {},
                                        int streams = 1);

}  // namespace breakeven
