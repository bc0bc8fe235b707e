#include "model/predict/verdict.h"

#include <algorithm>

#include "model/predict/formula.h"

namespace breakeven {

Lead lead_of(const PathTime& cpu, const PathTime& offload) {
  const bool pays = offload.time_us < cpu.time_us;
  const PathTime& fast = pays ? offload : cpu;
  const PathTime& slow = pays ? cpu : offload;
  const double up = std::log2(fast.high_us / fast.time_us);
  const double down = std::log2(slow.time_us / slow.low_us);
  // Two extrapolated times follow the same growth in work, so their errors partly cancel. A wider
  // interval is of a path without a measured throughput, whose error is its own.
  const bool correlated = std::min(cpu.source, offload.source) == Source::extrapolated &&
                          std::max(up, down) <= 1.3 * most_doubt_of_throughput;
  return {std::log2(cpu.time_us / offload.time_us),
          std::sqrt(up * up + down * down - (correlated ? up * down : 0)),
          std::max(cpu.source, offload.source) == Source::extrapolated};
}

std::optional<PathTime> side_leader(const std::vector<PathTime>& paths, bool offload) {
  const auto rank = [](const PathTime& time) { return breakeven_rank(time.time_us, time.high_us); };
  const PathTime* leader = nullptr;
  for (const PathTime& time : paths) {
    if (is_offload(time.path) == offload && (leader == nullptr || rank(time) < rank(*leader)))
      leader = &time;
  }
  return leader != nullptr ? std::optional(*leader) : std::nullopt;
}

Advice advice_of(std::vector<PathTime> paths, bool may_offload) {
  Advice advice{.best_cpu = side_leader(paths, false).value(),
                .best_offload = side_leader(paths, true)};
  advice.best = advice.best_cpu;
  if (may_offload && advice.best_offload) {
    advice.verdict = compare_times(advice.best_cpu, *advice.best_offload);
    if (advice.best_offload->time_us < advice.best.time_us) advice.best = *advice.best_offload;
  }
  std::ranges::stable_sort(paths, {}, &PathTime::time_us);
  advice.paths = std::move(paths);
  return advice;
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array names = {"cpu", "offload", "too_close", "no_gpu", "depends"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::string_view name_of(Source source) {
  constexpr std::array names = {"measured", "model", "extrapolated"};
  return names.at(static_cast<std::size_t>(source));
}

}  // namespace breakeven
