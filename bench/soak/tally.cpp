#include <cmath>

#include "bench/soak/soak.h"
#include "support/statistics.h"

namespace breakeven {

void SoakTally::add(const Case& id, const Turn& turn) {
  const std::int64_t growth_bytes = turn.rss_bytes - last.rss_bytes;
  last = turn;
  PathTally& path = paths[id.path];
  if (!warm) return;
  calls += turn.calls;
  if (is_offload(id.path)) device_calls += turn.calls;
  rss_growth_bytes += growth_bytes;
  path.calls += turn.calls;
  path.rss_growth_bytes += growth_bytes;
  if (turn.calls == 0) return;

  // The first and the last turns: two halves, until each holds enough for a steady median.
  constexpr std::size_t kept_turns = 9;
  auto& [first_us, last_us] = path.turns_us[id];
  last_us.push_back(turn.median_us);
  if (first_us.size() < kept_turns && last_us.size() > first_us.size() + 1) {
    first_us.push_back(last_us.front());
    last_us.pop_front();
  }
  if (last_us.size() > kept_turns) last_us.pop_front();
}

void SoakTally::add_failure(const std::optional<Case>& id, const std::string& message) {
  failures.emplace_back(id ? case_name(*id) : "", message);
  if (id) ++paths[id->path].errors;
}

std::optional<double> PathTally::slowdown() const {
  double log_sum = 0;
  int cases = 0;
  for (const auto& [id, turns] : turns_us) {
    const auto& [first_us, last_us] = turns;
    if (first_us.empty()) continue;
    log_sum += std::log(median({last_us.begin(), last_us.end()}) / median(first_us));
    ++cases;
  }
  return cases > 0 ? std::optional(std::exp(log_sum / cases)) : std::nullopt;
}

}  // namespace breakeven
