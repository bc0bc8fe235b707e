// Predicting each path's time for a shape, and finding the fastest of each side.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "breakeven/advice.h"
#include "model/advise/search.h"
#include "model/predict/profile_data.h"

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

  [[nodiscard]] const Features& features() const { return features_; }
  /// By the model alone, for a fitted curve.
  [[nodiscard]] Estimate predict(const Curve& curve, double base_us) const noexcept;
  /// Measured, else predicted, else empty. `base` is the estimate of the curve's base, if any.
  [[nodiscard]] Estimate estimate(const Curve& curve, const Estimate& base) const noexcept;
  /// The doublings that bound 90% of a fitted curve's errors near here.
  [[nodiscard]] double spread(const Curve& curve) const;

 private:
  Features features_;
  int anchor_count_;
  Anchors::Likeness likeness_;
  const ProfileData::Measured* measured_ = nullptr;
  Trust trust_;
};

/// A path in one `io` mode, for dense or for sparse shapes.
struct Candidate {
  const CurveKey* key = nullptr;
  bool offload = false;
  bool takes_overlap = true;
  /// Either may be null.
  const Curve* once = nullptr;
  const Curve* each_call = nullptr;
};

/// A candidate's time, and the estimates that it is a mix of.
struct Entry {
  const Candidate* candidate = nullptr;
  double time_us = 0;
  double doubt = 0;
  Estimate once;
  Estimate each_call;

  explicit operator bool() const { return time_us > 0; }
};

struct Leaders {
  std::optional<Entry> cpu;
  std::optional<Entry> offload;

  /// Empty where a side has no time.
  [[nodiscard]] std::optional<Lead> lead() const {
    if (!cpu || !offload) return {};
    return Lead{std::log2(cpu->time_us / offload->time_us), cpu->doubt > 0 || offload->doubt > 0};
  }
};

class PathSelector {
 public:
  /// Throws InputError where `usage` makes no sense.
  PathSelector(Profile profile, const Usage& usage);

  [[nodiscard]] const Profile& profile() const { return profile_; }
  [[nodiscard]] const ProfileData& data() const { return profile_.data(); }
  [[nodiscard]] double reuse() const { return reuse_; }
  /// False where the device is a CPU.
  [[nodiscard]] bool may_offload() const { return may_offload_; }
  [[nodiscard]] const std::vector<Candidate>& candidates(bool sparse) const {
    return sparse ? sparse_ : dense_;
  }
  /// Null for a path that does not compete.
  [[nodiscard]] const Candidate* candidate(bool sparse, const std::string& path, Io io) const;

  /// The largest batch worth searching; empty unless both sides were measured with batches.
  [[nodiscard]] std::optional<double> batch_limit(bool sparse) const;
  /// The highest measured place on an axis; empty unless both sides were measured along it.
  [[nodiscard]] std::optional<double> reach(bool sparse, int axis) const;

  /// The fastest of each side. An extrapolated time competes with its doubt added, so that a path
  /// which was never run near the shape does not displace one that was.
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
  std::vector<Candidate> dense_;
  std::vector<Candidate> sparse_;
};

/// Whether `usage` lets these cases compete.
bool is_allowed(const ProfileData& data, const CurveKey& key, const Usage& usage);

/// The InputError for a shape that no CPU path has data for.
[[noreturn]] void throw_no_cpu_path(const Shape& shape);

/// `cpu` or `offload` where the intervals are apart, else `too_close`.
template <typename Interval>
Verdict compare_intervals(const Interval& cpu, const Interval& offload) {
  if (cpu.high_us < offload.low_us) return Verdict::cpu;
  return offload.high_us < cpu.low_us ? Verdict::offload : Verdict::too_close;
}

}  // namespace breakeven
