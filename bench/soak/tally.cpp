#include "bench/soak/tally.h"

#include <cmath>
#include <numeric>

#include "support/statistics.h"

namespace breakeven {

void SoakTally::add(const Case& id, const Turn& turn, bool warm) {
  const std::int64_t growth_bytes = turn.rss_bytes - rss_bytes_;
  rss_bytes_ = turn.rss_bytes;
  PathTally& path = paths_[id.path];
  if (!warm) return;
  calls_ += turn.calls;
  if (is_offload(id.path)) device_calls_ += turn.calls;
  rss_growth_bytes_ += growth_bytes;
  path.calls += turn.calls;
  path.rss_growth_bytes += growth_bytes;
  if (turn.calls == 0) return;

  // The first and the last turns: two halves, until each holds enough for a steady median.
  constexpr std::size_t kept_turns = 9;
  auto& [first_us, last_us] = times_[id];
  last_us.push_back(turn.median_us);
  if (first_us.size() < kept_turns && last_us.size() > first_us.size() + 1) {
    first_us.push_back(last_us.front());
    last_us.pop_front();
  }
  if (last_us.size() > kept_turns) last_us.pop_front();
}

void SoakTally::add_failure(const std::optional<Case>& id, const std::string& message) {
  failures_.push_back({id ? case_name(*id) : "", message});
  if (id) ++paths_[id->path].errors;
}

std::map<std::string, PathTally> SoakTally::paths() const {
  std::map<std::string, std::vector<double>> log_ratios;
  for (const auto& [id, times] : times_) {
    if (times.first_us.empty()) continue;
    const double last_us = median({times.last_us.begin(), times.last_us.end()});
    log_ratios[id.path].push_back(std::log(last_us / median(times.first_us)));
  }
  std::map<std::string, PathTally> all = paths_;
  for (const auto& [path, logs] : log_ratios) {
    all[path].slowdown =
        std::exp(std::accumulate(logs.begin(), logs.end(), 0.0) / static_cast<double>(logs.size()));
  }
  return all;
}

}  // namespace breakeven
