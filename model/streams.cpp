#include "model/streams.h"

#include <fmt/format.h>

#include <algorithm>

#include "breakeven/error.h"
#include "breakeven/workload.h"
#include "cases/lpcnet_shapes.h"
#include "model/contest.h"

namespace breakeven {
namespace {

struct FrameEstimate {
  PathTime time;
  double p99_us = 0;
  double doubt = 0;
};

// One path's measured frames, joined by straight lines.
class FrameCurve {
 public:
  explicit FrameCurve(std::string path) : path_(std::move(path)) {}

  void add(int streams, const Timing& timing) { points_.emplace(streams, timing); }
  [[nodiscard]] int largest_count() const { return points_.rbegin()->first; }
  [[nodiscard]] bool varies() const { return points_.size() > 1; }
  [[nodiscard]] bool offloads() const { return is_offload(path_); }

  [[nodiscard]] FrameEstimate at(double streams) const {
    const auto above = points_.lower_bound(static_cast<int>(streams));
    if (above != points_.end() && above->first == streams) {
      return estimate(above->second, Source::measured, 0);
    }
    if (above == points_.begin()) return below_range(streams);
    if (above == points_.end()) return above_range(streams);
    const auto& [fewer, low] = *std::prev(above);
    const auto& [more, high] = *above;
    const double share = (streams - fewer) / (more - fewer);
    const auto between = [&low = low, &high = high, share](double Timing::*field) {
      return std::lerp(low.*field, high.*field, share);
    };
    // A device fills in steps, so the time may lie well off the line.
    const double slack = 1 + share * (1 - share) * std::abs(std::log(high.time_us / low.time_us));
    return estimate({.time_us = between(&Timing::time_us),
                     .low_us = between(&Timing::low_us) / slack,
                     .high_us = between(&Timing::high_us) * slack,
                     .p99_us = between(&Timing::p99_us)},
                    Source::model, 0);
  }

  [[nodiscard]] FramePath summary(int streams) const {
    const FrameEstimate asked = at(streams);
    FramePath path{.path = path_, .frame = asked.time, .p99_us = asked.p99_us};
    for (const auto& [count, timing] : points_) {
      path.points.push_back({count, timing.time_us, timing.p99_us});
    }
    const auto holds =
        std::find_if(path.points.rbegin(), path.points.rend(),
                     [](const auto& point) { return point.p99_us <= lpcnet_frame_us; });
    if (holds == path.points.rend()) return path;
    path.most_streams = path.most_streams_measured = holds->streams;
    if (holds != path.points.rbegin()) {
      const FramePoint& fails = *std::prev(holds);
      const double share = (lpcnet_frame_us - holds->p99_us) / (fails.p99_us - holds->p99_us);
      path.most_streams += static_cast<int>(share * (fails.streams - holds->streams));
    }
    return path;
  }

 private:
  [[nodiscard]] FrameEstimate estimate(const Timing& timing, Source source, double doubt) const {
    return {{path_, Io::staged, timing.time_us, timing.low_us, timing.high_us, source},
            timing.p99_us,
            doubt};
  }

  // Fewer streams take between as long as the fewest measured, and their share of that.
  [[nodiscard]] FrameEstimate below_range(double streams) const {
    const auto& [count, first] = *points_.begin();
    const double share = streams / count;
    const double guess = offloads() ? 1 : share;
    return estimate({.time_us = first.time_us * guess,
                     .low_us = first.low_us * share,
                     .high_us = first.high_us,
                     .p99_us = first.p99_us * guess},
                    Source::extrapolated, 0.25 * std::log2(1 / share));
  }

  // A busy processor takes more streams in turns, so the time grows in proportion. One that was not
  // yet full at the last count may do better, by following the last slope.
  [[nodiscard]] FrameEstimate above_range(double streams) const {
    const auto& [count, last] = *points_.rbegin();
    const double growth = streams / count;
    double least_growth = 1;
    if (varies()) {
      const auto& [fewer, before] = *std::next(points_.rbegin());
      const double slope = (1 - before.time_us / last.time_us) / (count - fewer);
      least_growth = std::clamp(1 + slope * (streams - count), 1.0, growth);
    }
    const double doubt = 0.1 * std::log2(growth);
    const double guess = offloads() ? std::sqrt(least_growth * growth) : growth;
    return estimate({.time_us = last.time_us * guess,
                     .low_us = last.low_us * least_growth / std::exp2(doubt),
                     .high_us = last.high_us * growth * std::exp2(doubt),
                     .p99_us = last.p99_us * guess},
                    Source::extrapolated, doubt);
  }

  std::string path_;
  std::map<int, Timing> points_;
};

std::vector<FrameCurve> frame_curves(const ProfileData& data, const Usage& usage) {
  std::vector<FrameCurve> curves;
  std::string_view path;
  for (const auto& [id, timing] : data.cases) {
    if (id.operation != Operation::lpcnet_frame || id.pace_us != 0) continue;
    if (!is_allowed({.path = id.path, .io = id.io}, usage)) continue;
    if (id.path != path) curves.emplace_back(id.path);
    path = id.path;
    Timing point = timing;
    if (point.p99_us == 0) point.p99_us = point.time_us;
    curves.back().add(id.streams, point);
  }
  return curves;
}

std::optional<PathTime> fastest_frame(const std::vector<FrameCurve>& curves, bool offload,
                                      double streams) {
  std::optional<PathTime> best;
  double least = 0;
  for (const FrameCurve& curve : curves) {
    if (curve.offloads() != offload) continue;
    const FrameEstimate estimate = curve.at(streams);
    const double rank = estimate.time.time_us * std::exp2(estimate.doubt);
    if (best && rank >= least) continue;
    best = estimate.time;
    least = rank;
  }
  return best;
}

// Only within the counts that some offload was measured at: a device's limit cannot be guessed.
Lever frame_lever(const std::vector<FrameCurve>& curves, int streams) {
  const auto lead = [&](double count) -> std::optional<Lead> {
    const PathTime cpu = *fastest_frame(curves, false, count);
    const PathTime offload = *fastest_frame(curves, true, count);
    return Lead{std::log2(cpu.time_us / offload.time_us),
                cpu.source == Source::extrapolated || offload.source == Source::extrapolated};
  };
  int most = 0;
  for (const FrameCurve& curve : curves) {
    if (curve.offloads() && curve.varies()) most = std::max(most, curve.largest_count());
  }
  if (most == 0) return unmeasured_lever(streams, lead(streams)->doublings > 0);
  return search_lever({.to = static_cast<double>(most),
                       .step = 1.2,
                       .asked = static_cast<double>(streams),
                       .lead = lead});
}

std::optional<double> sum_of_layers(const Profile& profile, const std::string& path, int streams) {
  const Contest contest(profile, {});
  // LPCNet's own code takes the streams one by one.
  const int batch = path == "cpu_lpcnet" ? 1 : streams;
  double sum_us = 0;
  for (const Layer& layer : lpcnet_workload().layers) {
    if (batch > largest_batch(layer.shape)) return {};
    const std::optional<Entry> entry = contest.entry(layer.shape.with_batch(batch), {.path = path});
    if (!entry) return {};
    sum_us += entry->time_us * layer.calls_per_second * lpcnet_frame_us / 1e6;
  }
  return sum_us * streams / batch;
}

}  // namespace

std::string_view frame_approach(std::string_view path) {
  if (!is_offload(path)) return "CPU";
  return path == "cl_fused" ? "fused" : "call by call";
}

std::optional<FrameAdvice> advise_frame(const Profile& profile, const Usage& usage, int streams) {
  if (streams < 1) throw InputError(fmt::format("streams must be at least 1, not {}", streams));
  const std::vector<FrameCurve> curves = frame_curves(profile.data(), usage);
  const std::optional<PathTime> cpu = fastest_frame(curves, false, streams);
  const std::optional<PathTime> offload = fastest_frame(curves, true, streams);
  if (!cpu) return {};
  FrameAdvice advice{.streams = streams, .best = cpu->path};
  for (const FrameCurve& curve : curves) {
    FramePath& path = advice.paths.emplace_back(curve.summary(streams));
    // Beside a guessed frame, the sum would check nothing.
    if (path.frame.source != Source::extrapolated) {
      path.layers_us = sum_of_layers(profile, path.path, streams);
    }
  }
  std::stable_sort(advice.paths.begin(), advice.paths.end(),
                   [](const auto& a, const auto& b) { return a.frame.time_us < b.frame.time_us; });
  if (!offload) return advice;
  advice.gpu_wins_from = frame_lever(curves, streams);
  if (profile.device_type() == "cpu") return advice;
  advice.verdict = compare_intervals(*cpu, *offload);
  if (offload->time_us < cpu->time_us) advice.best = offload->path;
  return advice;
}

}  // namespace breakeven
