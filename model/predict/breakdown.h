// Splitting a time by the terms of its law.
#pragma once

#include "model/predict/selector.h"

namespace breakeven {

/// A path's time, split by the terms of its cost model. The parts sum to the time.
struct Breakdown {
  double fixed_us = 0;  ///< launch, commands and waits: what a call of no size would cost
  double upload_us = 0;
  double kernel_us = 0;
  double download_us = 0;
  double weights_us = 0;  ///< this call's share of uploading the weights
};

/// `time` is an entry of `advise(profile, shape, usage)`. Empty for a path with too few shapes.
std::optional<Breakdown> break_down(const Profile& profile, const Shape& shape, const Usage& usage,
                                    const PathTime& time);

/// Empty where the entry's path has no law.
std::optional<Breakdown> break_down(const Entry& entry, const Shape& shape);

}  // namespace breakeven
