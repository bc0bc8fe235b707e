// What a profile holds, and what follows from that alone.
#pragma once

#include <set>
#include <utility>

#include "breakeven/profile.h"
#include "cases/operation.h"
#include "cases/paths.h"
#include "model/predict/formula.h"

namespace breakeven {

/// Times outside these are no measurement of a call, and are held to them.
inline constexpr double min_time_us = 1e-6;
inline constexpr double max_time_us = 1e12;

/// A profile repeats a path's name for each case in memory, so a file may not make it huge.
inline constexpr std::size_t max_path_length = 200;

/// One measured case. A counter that the results lack is 0.
struct Timing {
  double time_us = 0;
  double low_us = 0;
  double high_us = 0;
  double p50_us = 0;
  double p99_us = 0;
  double host_cpu_us = 0;

  /// The fit widens an interval this far only where the time looks like a slow outlier.
  [[nodiscard]] bool is_suspect() const { return low_us < time_us / 2; }
};

/// The shapes of one weight format, dense or sparse. No time is ever taken from another family.
struct Family {
  const WeightFormat* format = &float32_format();
  bool sparse = false;

  static Family of(const Shape& shape) { return {&shape.format(), shape.is_sparse()}; }
  static std::vector<Family> all() {
    std::vector<Family> families;
    for (const WeightFormat& each : weight_formats())
      families.insert(families.end(), {{&each, false}, {&each, true}});
    return families;
  }
  auto operator<=>(const Family&) const = default;
};

/// The cases that one cost model describes.
struct CurveKey {
  std::string path;
  bool sparse = false;
  Io io = Io::staged;
  Weights weights = Weights::once;
  const WeightFormat* format = &float32_format();

  static CurveKey of(std::string path, Family family, Io io = Io::staged) {
    return {std::move(path), family.sparse, io, Weights::once, family.format};
  }
  static CurveKey of(const Case& id) {
    return {id.path, id.shape->is_sparse(), id.io, id.weights, &id.shape->format()};
  }
  [[nodiscard]] Family family() const { return {format, sparse}; }
  /// The key that differs from this one in one field.
  template <typename Field>
  [[nodiscard]] CurveKey but(Field CurveKey::*field, Field value) const {
    CurveKey other = *this;
    other.*field = std::move(value);
    return other;
  }
  auto operator<=>(const CurveKey&) const = default;
};

/// Whether a case belongs to a curve.
inline bool is_hot_product(const Case& id) { return id.shape && is_plain_loop(id); }

struct Estimate {
  /// 0 where there is no data.
  double time_us = 0;
  /// Doublings of uncertainty from lying outside the measured range.
  double doubt = 0;
  /// Set where the time is a measurement.
  const Timing* measured = nullptr;

  explicit operator bool() const { return time_us > 0; }
};

/// time = (base + law) * 2^correction, where `base` is the time of the `weights:once` curve for a
/// `weights:each_call` one that has such a fitted sibling, and otherwise 0.
struct Curve {
  CurveKey key;
  /// False with too few shapes: it then answers for those alone, and the next three are unused.
  bool fitted = false;
  Terms law{};
  /// For each anchor: its weight in the correction, and the doublings that bound 90% near it.
  std::vector<float> pulls;
  std::vector<float> spreads;

  // Derived from the cases by `ProfileData::index`.
  int shapes = 0;
  Place low{};
  Place high{};
  Ladder ladder{};
  /// Derived from all the laws by `add_far_slopes`.
  FarSlopes far_slopes{};

  [[nodiscard]] bool varies(int axis) const { return high.at(axis) > low.at(axis); }
  /// By the model alone, for a fitted curve.
  [[nodiscard]] Estimate predict(const PlacedShape& shape, double base_us) const;
};

/// In log2 units: a step's weights, its batch (as `breakeven_batch`) and its working set.
using NetworkPlace = std::array<float, 3>;

/// The support points of a network's correction are a grid, with these along each axis.
struct NetworkAxis {
  double first;
  double step;
  int count;
};
inline constexpr std::array<NetworkAxis, 3> network_axes = {{{12, 4, 4}, {0, 2, 8}, {18, 2.5, 5}}};
inline constexpr int network_support =
    network_axes[0].count * network_axes[1].count * network_axes[2].count;

/// What the steps of one format cost on one path, as part of a network. A call takes
/// (its time alone + law) * 2^correction.
struct NetworkFit {
  Terms law{};
  /// The last axis runs fastest, and they never fall along it: more weights are never warmer.
  std::array<float, network_support> corrections{};
  /// Where the vectors stay on the device: µs for a round trip, a byte up and a byte down.
  std::array<float, 3> trip{};
  /// These three are the same for all paths of a side, each of which has few networks: the
  /// doublings that bound 90% of the errors, and the range of the steps that were timed.
  float spread = 0;
  NetworkPlace low{};
  NetworkPlace high{};
};
using NetworkFits = std::map<std::pair<std::string, const WeightFormat*>, NetworkFit>;

using MeasuredCase = std::pair<const Curve*, const Timing*>;

struct ProfileData {
  Machine machine;
  std::map<std::string, std::string> unsupported;
  std::map<std::string, std::string> notes;
  StoredTraits stored_traits;
  std::map<Case, Timing> cases;
  std::map<Family, Anchors> anchors;
  NetworkFits networks;

  // Derived from the cases by `index`.
  /// Sorted by key.
  std::vector<Curve> curves;
  /// For each shape, its cases, sorted by curve. They point into `curves` and `cases`.
  std::map<Shape, std::vector<MeasuredCase>> by_shape;
  /// The products that were timed in a working set or on fewer cores, by curve, shape and those
  /// two.
  std::map<std::tuple<const Curve*, Shape, std::int64_t, int>, const Timing*> by_usage;

  ProfileData() = default;
  ProfileData(const ProfileData&) = delete;
  ProfileData& operator=(const ProfileData&) = delete;

  /// Makes an unfitted curve for each key among the cases.
  void index();
  [[nodiscard]] const Curve* find(const CurveKey& key) const;
  Curve* find(const CurveKey& key) { return const_cast<Curve*>(std::as_const(*this).find(key)); }
  /// The curve whose time this one's law adds to, or null.
  [[nodiscard]] const Curve* base_of(const Curve& curve) const;
  [[nodiscard]] PathTraits traits(const std::string& path) const {
    return traits_of(path, stored_traits);
  }
  [[nodiscard]] bool has_offload() const;
  /// Those of all cases.
  [[nodiscard]] std::set<std::string> paths() const;
  /// Of products, frames and networks, those that can run a network.
  [[nodiscard]] std::vector<std::string> network_paths() const;
  /// Those that have a curve, in the order of `weight_formats()`.
  [[nodiscard]] std::vector<const WeightFormat*> formats() const;
  [[nodiscard]] const Timing* timing(const Case& id) const;
  /// The `transfer`, `sharing` or `read_memory` cases of a path as (bytes, µs), ascending.
  [[nodiscard]] std::vector<std::pair<double, double>> probes(
      Operation operation, const std::string& path,
      Direction direction = Direction::to_device) const;
};

/// Where the copies dominated every measured case, a law may have no term for the arithmetic or for
/// reading the weights, or a tiny one. Past its largest case it then gets the usual slope of the
/// device's other laws for its format or, on the host, that of its own fastest case.
void add_far_slopes(ProfileData& data);

/// Sets each curve's ladder from the `working_set` cases that have a hot twin. A path without any
/// takes the ladder of the best measured path of its kind: one core, threads or a device. A format
/// with fewer of them than float32 takes that one's cost of a byte, scaled to its own cases.
void add_ladders(ProfileData& data);

/// Whether there is an offload, and its device counts as a GPU.
bool has_gpu(const Profile& profile);

struct DeviceLimits {
  double memory_bytes = 0;
  double buffer_bytes = 0;
  /// The profile does not say, so these are those of a large card.
  bool assumed = false;
};

DeviceLimits device_limits(const ProfileData& data);

/// The threads that a threaded path had. An older profile shows them only in its CPU times.
int measured_cores(const ProfileData& data);

/// time(cores) = time(all) + share * (time(one) - time(all)). The share follows the `cores` cases,
/// and between them Amdahl's law. It is 0 where `cores` is 0 or at least those measured.
double one_core_share(const ProfileData& data, int cores);

}  // namespace breakeven
