// Predicting each path's time for a shape, and finding the fastest of each side.
#pragma once

#include "model/predict/profile_data.h"
#include "model/predict/verdict.h"

namespace breakeven {

/// Searches stop this many doublings past the measured range, where the model says little.
inline constexpr double search_margin_doublings = 4;

/// Which measurements of the very shape replace the model.
enum class Trust { all, unsuspected, none };

/// A path in one `io` mode, for one family of shapes.
struct Candidate {
  const CurveKey* key = nullptr;
  bool offload = false;
  bool takes_overlap = true;
  /// Another candidate is the same code, so this one has a time and does not compete.
  bool is_alias = false;
  /// Either may be null.
  const Curve* once = nullptr;
  const Curve* each_call = nullptr;
  /// For a threaded path that may not use all of its cores: the curve of one core.
  const Curve* one_core = nullptr;
};

/// The part of a `Usage` that changes a time, in the form that a prediction takes.
struct Conditions {
  std::int64_t working_set = 0;
  double log2_working_set = 0;
  /// Of the threaded paths; 0 for all.
  int cores = 0;
  /// How much of the gap between all cores and one is left on `cores`.
  double one_core_share = 0;
  DeviceLimits device;
};

/// A candidate's time, and the estimates that it is a mix of. It lacks the path's name, which could
/// allocate.
struct Entry : PathTime {
  const Candidate* candidate = nullptr;
  Estimate once;
  Estimate each_call;
  /// What the working set and the limit on cores add to that mix.
  double added_us = 0;
};

struct Leaders {
  std::optional<Entry> cpu;
  std::optional<Entry> offload;

  /// Empty where a side has no time.
  [[nodiscard]] std::optional<Lead> lead() const {
    return cpu && offload ? std::optional(lead_of(*cpu, *offload)) : std::nullopt;
  }
};

class PathSelector {
 public:
  /// Throws InputError where `usage` makes no sense.
  PathSelector(Profile profile, const Usage& usage);

  [[nodiscard]] const ProfileData& data() const { return profile_.data(); }
  [[nodiscard]] double reuse() const { return reuse_; }
  [[nodiscard]] const Conditions& conditions() const { return conditions_; }
  void set_working_set(std::int64_t bytes);
  /// Whether the device has room for the shape, and for the working set where that stays there.
  [[nodiscard]] bool fits_device(const Shape& shape) const;
  /// False where the device is a CPU.
  [[nodiscard]] bool may_offload() const { return may_offload_; }
  [[nodiscard]] const std::vector<Candidate>& candidates(Family family) const {
    return candidates_.at(family);
  }
  /// Null for a path that does not compete.
  [[nodiscard]] const Candidate* candidate(Family family, const std::string& path, Io io) const;

  /// The largest batch worth searching; empty unless both sides were measured with batches.
  [[nodiscard]] std::optional<double> batch_limit(Family family) const;
  /// The highest measured place on an axis; empty unless both sides were measured along it.
  [[nodiscard]] std::optional<double> reach(Family family, int axis) const;

  /// As `side_leader` for each side, but without allocating.
  [[nodiscard]] Leaders leaders(const Shape& shape, double reuse, Trust trust) const noexcept;
  /// As `Chooser::choose`.
  [[nodiscard]] Choice choose(const Shape& shape) const noexcept;

  /// Throws InputError where no CPU path has data for the shape.
  [[nodiscard]] Advice advice(const Shape& shape) const;
  /// Both are empty where the path has no data for the shape.
  [[nodiscard]] std::optional<Entry> entry(const Shape& shape, const std::string& path,
                                           Io io) const;
  [[nodiscard]] std::optional<PathTime> time(const Shape& shape, const std::string& path,
                                             Io io) const;

 private:
  Profile profile_;
  double reuse_;
  bool may_offload_;
  Conditions conditions_;
  std::map<Family, std::vector<Candidate>> candidates_;
};

/// The most doublings of uncertainty that lying outside the measured range gives a curve.
double most_doubt(const Curve& curve);

/// Whether `usage` lets these cases compete.
bool is_allowed(const ProfileData& data, const CurveKey& key, const Usage& usage);

/// The time and its interval.
void scale_time(PathTime& time, double factor);

/// The command that measures a format.
std::string measuring_command(const WeightFormat& format);

/// The InputError for a shape that no CPU path has data for.
[[noreturn]] void throw_no_cpu_path(const Shape& shape);

}  // namespace breakeven
