// A case's work and memory, so that budgets and counters need not know its operation.
#pragma once

#include <vector>

#include "breakeven/case.h"

namespace breakeven {

/// Of one timed call.
struct Work {
  double multiply_adds = 0;
  /// What must be read or written at least once.
  double bytes = 0;
  /// The stretch of real time that it produces, over all of its streams.
  double real_time_seconds = 0;
  /// What its time grows with, and a slow guess at the seconds for each unit of that.
  double size = 1;
  double seconds_each = 1e-9;
};

/// Estimated bytes. A device's memory counts too, since it may be the host's.
struct Footprint {
  /// Data and references that all paths of one size use together.
  double shared = 0;
  double own = 0;
};

Work work_of(const Case& id);
Footprint footprint_of(const Case& id);

/// Each copy is an executor, which on a device takes a millisecond and four buffers to make.
inline constexpr std::int64_t max_weight_copies = 1 << 14;

/// The copies of its weights that a product goes through to fill its working set.
std::int64_t weight_copies(const Case& id);

/// Whether a case is called in a tight loop, on one copy of its weights and on all cores.
inline bool is_plain_loop(const Case& id) {
  return id.pace_us == 0 && id.working_set == 0 && id.cores == 0;
}

/// The formats of a product's or a network's weights, each once.
std::vector<const WeightFormat*> formats_of(const Case& id);

}  // namespace breakeven
