// Predicting each path's time for a shape, and finding the fastest of each side.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "breakeven/advice.h"
#include "model/predict/limits.h"
#include "model/predict/profile_data.h"
#include "model/predict/verdict.h"

namespace breakeven {

struct Estimate {
  /// 0 where there is no data.
  double time_us = 0;
  /// Doublings of uncertainty from lying outside the measured range.
  double doubt = 0;
  /// Set where the time is a measurement.
  const Timing* measured = nullptr;

  explicit operator bool() const { return time_us > 0; }
};

/// Searches stop this many doublings past the measured range, where the model says little.
inline constexpr double search_margin_doublings = 4;

/// Which measurements of the very shape replace the model.
enum class Trust { all, unsuspected, none };

/// One shape, made ready for all of a profile's curves.
class Probe {
 public:
  Probe(const ProfileData& data, const Shape& shape, Trust trust = Trust::none) noexcept;

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const Features& features() const { return features_; }
  /// By the model alone, for a fitted curve.
  [[nodiscard]] Estimate predict(const Curve& curve, double base_us) const noexcept;
  /// Measured, else predicted, else empty. `base` is the estimate of the curve's base, if any.
  [[nodiscard]] Estimate estimate(const Curve& curve, const Estimate& base) const noexcept;
  /// The doublings that bound 90% of a fitted curve's errors near here.
  [[nodiscard]] double spread(const Curve& curve) const noexcept {
    return breakeven_spread(curve.spreads.data(), likeness_.data(), anchor_count_);
  }
  /// Null unless the shape was timed in this working set and on these cores, and is trusted.
  [[nodiscard]] const Timing* timed_as(const Curve& curve, std::int64_t working_set,
                                       int cores) const noexcept;

 private:
  const ProfileData* data_;
  Shape shape_;
  Features features_;
  int anchor_count_;
  Anchors::Likeness likeness_;
  const ProfileData::Measured* measured_ = nullptr;
  Trust trust_;
};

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

/// A candidate's time, and the estimates that it is a mix of.
struct Entry {
  const Candidate* candidate = nullptr;
  double time_us = 0;
  double doubt = 0;
  Estimate once;
  Estimate each_call;
  /// What the working set and the limit on cores add to that mix.
  double added_us = 0;
  /// Set where the case was timed under just these conditions.
  const Timing* measured = nullptr;
  /// With its interval, and without its path's name. Only a leader has it.
  PathTime time;

  explicit operator bool() const { return time_us > 0; }
};

struct Leaders {
  std::optional<Entry> cpu;
  std::optional<Entry> offload;

  /// Empty where a side has no time.
  [[nodiscard]] std::optional<Lead> lead() const {
    return cpu && offload ? std::optional(lead_of(cpu->time, offload->time)) : std::nullopt;
  }
};

class PathSelector {
 public:
  /// Throws InputError where `usage` makes no sense.
  PathSelector(Profile profile, const Usage& usage);

  [[nodiscard]] const Profile& profile() const { return profile_; }
  [[nodiscard]] const ProfileData& data() const { return profile_.data(); }
  [[nodiscard]] double reuse() const { return reuse_; }
  [[nodiscard]] const Conditions& conditions() const { return conditions_; }
  void set_working_set(std::int64_t bytes);
  /// Whether the device has room for the shape, and for the working set where that stays there.
  [[nodiscard]] bool fits_device(const Shape& shape) const;
  /// False where the device is a CPU.
  [[nodiscard]] bool may_offload() const { return may_offload_; }
  [[nodiscard]] const std::vector<Candidate>& candidates(Family family) const {
    return candidates_[family];
  }
  /// Null for a path that does not compete.
  [[nodiscard]] const Candidate* candidate(Family family, const std::string& path, Io io) const;

  /// The largest batch worth searching; empty unless both sides were measured with batches.
  [[nodiscard]] std::optional<double> batch_limit(Family family) const;
  /// The highest measured place on an axis; empty unless both sides were measured along it.
  [[nodiscard]] std::optional<double> reach(Family family, int axis) const;

  /// As `side_leader` for each side, but without allocating.
  [[nodiscard]] Leaders leaders(const Shape& shape, double reuse, Trust trust) const noexcept;
  /// The leader to take, or null where there is no CPU path.
  [[nodiscard]] const Entry* winner(const Leaders& leaders) const noexcept;

  /// Throws InputError where no CPU path has data for the shape.
  [[nodiscard]] Advice advice(const Shape& shape) const;
  /// Empty where the path has no data for the shape.
  [[nodiscard]] std::optional<PathTime> time(const Shape& shape, const std::string& path,
                                             Io io) const;
  /// The entry behind one of an advice's times.
  [[nodiscard]] std::optional<Entry> entry(const Shape& shape, const PathTime& time) const;

 private:
  Profile profile_;
  double reuse_;
  bool may_offload_;
  Conditions conditions_;
  PerFamily<std::vector<Candidate>> candidates_;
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

/// `cpu` or `offload` where the intervals are apart, else `too_close`.
template <typename Interval>
Verdict compare_intervals(const Interval& cpu, const Interval& offload) {
  if (cpu.high_us < offload.low_us) return Verdict::cpu;
  return offload.high_us < cpu.low_us ? Verdict::offload : Verdict::too_close;
}

}  // namespace breakeven
