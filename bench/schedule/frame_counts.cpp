#include "bench/schedule/frame_counts.h"

#include <algorithm>
#include <cmath>

#include "bench/schedule/memory_modes.h"
#include "workloads/lpcnet.h"

namespace breakeven {
namespace {

// More than the arithmetic of any card tried allows in real time.
constexpr int most_measured_streams = 1 << 15;
// Three repetitions then make the hundred frames that a p99 needs.
constexpr int p99_frames_a_repetition = 34;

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
    samples.push_back({id, last.counters.at("p99_us"), last.calls >= p99_frames_a_repetition});
  }
  return samples;
}

}  // namespace

std::optional<Case> next_frame_case(const ResultsLog& log, const std::string& path,
                                    bool first_step) {
  const std::vector<FrameSample> samples = frame_samples(log, path);
  const auto within = std::find_if(samples.rbegin(), samples.rend(), [](const FrameSample& sample) {
    return sample.p99_us <= lpcnet_frame_us;
  });
  if (within == samples.rend()) return {};
  const auto over = within.base();
  const int low = within->id.streams;
  double guess = 0;
  if (over == samples.end()) {
    guess = std::min<double>(1.25 * low * lpcnet_frame_us / within->p99_us, most_measured_streams);
  } else {
    // It aims a little short, since only a count that holds can be reported as held. A device's
    // time rises in steps, so a first guess that fell short is not followed by small ones.
    const double share =
        (0.98 * lpcnet_frame_us - within->p99_us) / (over->p99_us - within->p99_us);
    guess = low + (over->id.streams - low) * (first_step ? share : std::clamp(share, 0.25, 0.75));
  }
  Case next = within->id;
  next.streams = std::max(static_cast<int>(guess), low + 1 + low / 50);
  if (next.streams < (over == samples.end() ? most_measured_streams + 1 : over->id.streams))
    return next;
  return within->enough_frames ? std::nullopt : std::optional(within->id);
}

void measure_frame_ladder(Supervisor& supervisor, const Catalog& paths, bool quick, double share) {
  const std::set<std::string> leads = favourite_paths(paths);
  const Catalog frame_paths = with_best_memory_mode(paths, supervisor.log());
  Cases cases;
  for (int streams = 1, step = 0; streams < most_measured_streams; streams *= 2, ++step) {
    // The GPU starts to win among the small counts, so those are closer together.
    const bool between = step % 2 == 1;
    if (between && (quick || streams > 32)) continue;
    for (const Case& id : frame_cases(frame_paths, {&streams, 1})) {
      if (!between || leads.contains(id.path)) cases.push_back(id);
    }
  }
  // Compiling the fused kernel can take all the time that a quick run has left.
  if (quick) put_hosts_first(cases);
  // A frame of several times its 10 ms says nothing more about real time.
  supervisor.measure("Whole LPCNet frames", cases,
                     {.repetitions = quick ? 3 : 5,
                      .seconds = quick ? 0.01 : 0.03,
                      .slices = 6,
                      .longest_call_seconds = quick ? 0.04 : 0.08,
                      .leads = leads},
                     share);
}

void measure_frame_limits(Supervisor& supervisor, const Catalog& paths, int steps, double share) {
  const double keep_seconds = supervisor.seconds_left() * (1 - share);
  for (int step = 1; step <= steps && supervisor.seconds_left() > keep_seconds; ++step) {
    Cases cases;
    for (const CatalogEntry& entry : paths) {
      if (entry.operation != Operation::lpcnet_frame) continue;
      // A host's p99 is too noisy to be worth more steps.
      if (step > 3 && !is_offload(entry.path)) continue;
      if (const auto next = next_frame_case(supervisor.log(), entry.path, step == 1)) {
        cases.push_back(*next);
      }
    }
    // The path that holds the most decides the answer, so it comes first.
    std::stable_sort(cases.begin(), cases.end(),
                     [](const Case& a, const Case& b) { return a.streams > b.streams; });
    supervisor.measure(
        "The most streams in real time", cases,
        {.repetitions = 3, .seconds = 0, .least_calls = p99_frames_a_repetition, .again = true},
        1 - keep_seconds / std::max(supervisor.seconds_left(), 1e-3));
  }
}

}  // namespace breakeven
