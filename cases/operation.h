// What each operation says of itself, so that names, budgets and counters need no case for it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "breakeven/case.h"

namespace breakeven {

/// One "/key:value" part of a case's name.
struct Axis {
  /// With its colon.
  std::string_view key;
  std::string (*write)(const Case& id);
  /// Throws InputError for a value that makes no sense.
  void (*read)(std::string_view value, Case& id);
  /// The default of a calling axis, which stays out of the name.
  std::string_view usual;
};

namespace axis {
/// A shape is built up in this order: rows, cols, then stride or density, then batch.
extern const Axis rows, cols, dense_cols, stride, density, batch;
extern const Axis weights, streams, direction, bytes, workload, kernel, n;
}  // namespace axis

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

struct OperationTraits {
  Operation operation;
  std::string_view name;
  /// In the order of the name. All are needed; `calling_axes` may follow.
  std::vector<Axis> axes;
  Work (*work)(const Case& id);
  Footprint (*footprint)(const Case& id);
  /// The weights' format, where the name itself says it.
  std::string_view format;
};

/// Each copy is an executor, which on a device takes a millisecond and four buffers to make.
inline constexpr std::int64_t max_weight_copies = 1 << 14;

/// The copies of its weights that a product goes through to fill its working set.
std::int64_t weight_copies(const Case& id);

/// Whether a case is called in a tight loop, on one copy of its weights and on all cores.
inline bool is_plain_loop(const Case& id) {
  return id.pace_us == 0 && id.working_set == 0 && id.cores == 0;
}

/// In the order of `Operation`, and then those that have a name of their own for one format.
const std::vector<OperationTraits>& operations();

/// How a call is made: any operation may have these, and each has a default.
const std::vector<Axis>& calling_axes();

inline const OperationTraits& traits_of(Operation operation) {
  return operations().at(static_cast<std::size_t>(operation));
}
const OperationTraits& traits_of(const Case& id);
inline Work work_of(const Case& id) { return traits_of(id.operation).work(id); }
inline Footprint footprint_of(const Case& id) { return traits_of(id.operation).footprint(id); }

/// The formats of a product's or a network's weights, each once.
std::vector<const WeightFormat*> formats_of(const Case& id);

}  // namespace breakeven
