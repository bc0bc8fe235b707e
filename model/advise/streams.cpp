#include "model/advise/streams.h"

#include <fmt/format.h>

#include <algorithm>

#include "breakeven/error.h"
#include "breakeven/workload.h"
#include "cases/lpcnet.h"
#include "model/predict/selector.h"
#include "model/predict/size_curve.h"

namespace breakeven {
namespace {

FramePath frame_path(const SizeCurve& curve, int streams) {
  const SizeEstimate asked = curve.at(streams);
  FramePath path{.path = curve.path, .frame = asked.time, .p99_us = asked.p99_us};
  std::vector<Timing> timings;
  for (const auto& [count, timing] : curve.points) {
    path.points.emplace_back(count, curve.at(static_cast<double>(count)).time);
    timings.push_back(timing);
    if (timing.p99_us <= lpcnet_frame_us) path.most_streams_measured = static_cast<int>(count);
  }
  // A first count that is too slow says nothing of the counts below it.
  path.held.high = path.points.front().first - 1;
  if (path.most_streams_measured == 0) return path;
  const auto time_at = [&](int count) {
    return count <= curve.largest_size() ? std::optional(curve.at(count).time) : std::nullopt;
  };
  path.held = held_streams(time_at, tail_factors(timings, lpcnet_frame_us), lpcnet_frame_us);
  path.held.streams = std::max(path.held.streams, path.most_streams_measured);
  path.held.high = std::max(path.held.high, path.held.streams);
  path.held.or_more = path.held.streams == curve.largest_size();
  if (!curve.is_measured) path.most_streams_measured = 0;
  return path;
}

// Fewer cores take their share of the way back to one core's time, and never beat their number.
void limit_cores(SizeCurve& threads, const SizeCurve& one_core, double share, int cores) {
  for (auto& [streams, timing] : threads.points) {
    const double alone_us = one_core.at(static_cast<double>(streams)).time.time_us;
    const double time_us = std::max(
        timing.time_us + share * std::max(alone_us - timing.time_us, 0.0), alone_us / cores);
    const double factor = time_us / timing.time_us;
    for (double* each : {&timing.time_us, &timing.low_us, &timing.high_us, &timing.p99_us})
      *each *= factor;
  }
  threads.is_measured = false;
}

std::vector<SizeCurve> frame_curves(const ProfileData& data, const Usage& usage) {
  std::vector<SizeCurve> curves;
  std::string_view path;
  for (const auto& [id, timing] : data.cases) {
    if (id.operation != Operation::lpcnet_frame || !is_plain_loop(id)) continue;
    if (!is_allowed(data, {.path = id.path, .io = id.io}, usage)) continue;
    if (id.path != path) curves.push_back({id.path, {}, handicap(data.traits(id.path))});
    path = id.path;
    Timing point = timing;
    if (point.p99_us == 0) point.p99_us = point.time_us;
    curves.back().points.emplace(id.streams, point);
  }
  const double share = one_core_share(data, usage.cores);
  const auto one_core = std::ranges::find(curves, one_core_path(), &SizeCurve::path);
  for (SizeCurve& curve : curves) {
    if (share > 0 && one_core != curves.end() && data.traits(curve.path).threaded)
      limit_cores(curve, *one_core, share, usage.cores);
  }
  return curves;
}

// Only within the counts that some offload was measured at: a device's limit cannot be guessed.
Crossover frame_crossover(const std::vector<SizeCurve>& curves, int streams) {
  const auto lead = [&](double count) -> std::optional<Lead> {
    const PathTime cpu = *fastest_at(curves, false, count);
    const PathTime offload = *fastest_at(curves, true, count);
    return Lead{std::log2(cpu.time_us / offload.time_us),
                cpu.source == Source::extrapolated || offload.source == Source::extrapolated};
  };
  std::int64_t most = 0;
  for (const SizeCurve& curve : curves) {
    if (is_offload(curve.path) && curve.varies()) most = std::max(most, curve.largest_size());
  }
  if (most == 0) return unmeasured_crossover(streams, lead(streams)->doublings > 0);
  return search_crossover({.to = static_cast<double>(most),
                           .step = 1.2,
                           .asked = static_cast<double>(streams),
                           .lead = lead});
}

std::optional<double> sum_of_layers(const Profile& profile, const std::string& path, int streams) {
  const PathSelector selector(profile, {});

  const int batch = profile.data().traits(path).upstream ? 1 : streams;
  double sum_us = 0;
  for (const Step& layer : lpcnet_workload().steps) {
    if (batch > largest_batch(layer.shape)) return {};
    const std::optional<Entry> entry =
        selector.entry(layer.shape.with_batch(batch), {.path = path});
    if (!entry) return {};
    sum_us += entry->time_us * layer.calls;
  }
  return sum_us * streams / batch;
}

}  // namespace

std::optional<FrameAdvice> advise_frame(const Profile& profile, const Usage& usage, int streams) {
  if (streams < 1) throw InputError(fmt::format("streams must be at least 1, not {}", streams));
  const std::vector<SizeCurve> curves = frame_curves(profile.data(), usage);
  const std::optional<PathTime> cpu = fastest_at(curves, false, streams);
  const std::optional<PathTime> offload = fastest_at(curves, true, streams);
  if (!cpu) return {};
  FrameAdvice advice{.streams = streams, .best = cpu->path, .cpu = *cpu, .offload = offload};
  for (const SizeCurve& curve : curves) {
    FramePath& path = advice.paths.emplace_back(frame_path(curve, streams));
    // Beside a guessed frame, the sum would check nothing.
    if (path.frame.source != Source::extrapolated) {
      path.layers_us = sum_of_layers(profile, path.path, streams);
    }
  }
  std::stable_sort(advice.paths.begin(), advice.paths.end(),
                   [](const auto& a, const auto& b) { return a.frame.time_us < b.frame.time_us; });
  if (!offload) return advice;
  advice.gpu_wins_from = frame_crossover(curves, streams);
  if (is_other_than_gpu(profile.device_type())) return advice;
  advice.verdict = compare_intervals(*cpu, *offload);
  if (offload->time_us < cpu->time_us) advice.best = offload->path;
  return advice;
}

}  // namespace breakeven
