#include "bench/supervise/frame_counts.h"

#include <algorithm>
#include <cmath>

#include "cases/lpcnet_shapes.h"

namespace breakeven {
namespace {

constexpr int most_measured_streams = 1 << 15;
constexpr Effort p99_effort{.repetitions = 3, .seconds = 0, .least_calls = 34, .again = true};

struct FrameSample {
  Case id;
  double p99_us;
  bool enough_frames;
};

std::vector<FrameSample> frame_samples(const ResultsLog& log, const std::string& path) {
  std::vector<FrameSample> samples;
  for (const auto& [id, record] : log.records()) {
    if (id.operation != Operation::lpcnet_frame || id.path != path || !record.error.empty())
      continue;
    const Repetition& last = record.repetitions.back();
    samples.push_back({id, last.counters.at("p99_us"), last.calls >= p99_effort.least_calls});
  }
  return samples;
}

}  // namespace

std::optional<Case> next_frame_case(const ResultsLog& log, const std::string& path,
                                    bool last_step) {
  const std::vector<FrameSample> samples = frame_samples(log, path);
  const auto within = std::find_if(samples.rbegin(), samples.rend(), [](const FrameSample& sample) {
    return sample.p99_us <= lpcnet_frame_us;
  });
  if (within == samples.rend()) return {};
  const auto over = within.base();
  const int low = within->id.streams;
  // It aims a little short, since only a count that holds can be reported as held.
  const double aim_us = lpcnet_frame_us * (last_step ? 0.95 : 0.98);
  const double guess = over == samples.end()
                           ? std::min<double>(low * aim_us / within->p99_us, most_measured_streams)
                           : low + (over->id.streams - low) * (aim_us - within->p99_us) /
                                       (over->p99_us - within->p99_us);
  Case next = within->id;
  next.streams = std::max(static_cast<int>(guess), low < 32 ? low + 1 : 0);
  const bool is_new =
      next.streams > low * 1.03 && (over == samples.end() || next.streams < over->id.streams);
  if (is_new) return next;
  return within->enough_frames ? std::nullopt : std::optional(within->id);
}

void measure_frame_ladder(Supervisor& supervisor, const Catalog& paths,
                          double longest_frame_seconds, double share) {
  std::vector<int> counts;
  for (int streams = 1; streams < most_measured_streams; streams *= 4) counts.push_back(streams);
  supervisor.measure(
      "Whole LPCNet frames", frame_cases(paths, counts),
      {.repetitions = 3, .seconds = 0.015, .longest_call_seconds = longest_frame_seconds}, share);
}

void measure_frame_limits(Supervisor& supervisor, const Catalog& paths, int steps, double share) {
  const double keep_seconds = supervisor.seconds_left() * (1 - share);
  for (int step = 1; step <= steps && supervisor.seconds_left() > keep_seconds; ++step) {
    Cases cases;
    for (const CatalogEntry& entry : paths) {
      if (entry.operation != Operation::lpcnet_frame) continue;
      if (const auto next = next_frame_case(supervisor.log(), entry.path, step == steps)) {
        cases.push_back(*next);
      }
    }
    // The path that holds the most decides the answer, so it comes first.
    std::stable_sort(cases.begin(), cases.end(),
                     [](const Case& a, const Case& b) { return a.streams > b.streams; });
    supervisor.measure("The most streams in real time", cases, p99_effort,
                       1 - keep_seconds / std::max(supervisor.seconds_left(), 1e-3));
  }
}

}  // namespace breakeven
