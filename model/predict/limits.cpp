// What the profiled machine has of memory and cores, and what fewer cores cost.
#include <algorithm>

#include "model/predict/profile_data.h"
#include "support/statistics.h"

namespace breakeven {

bool has_gpu(const Profile& profile) {
  return !is_other_than_gpu(profile.device_type()) && profile.data().has_offload();
}

DeviceLimits device_limits(const ProfileData& data) {
  constexpr double large_card_bytes = 0x1p36;
  const auto memory = static_cast<double>(data.machine.device_memory_bytes);
  const auto buffer = static_cast<double>(data.machine.device_allocation_bytes);
  if (memory == 0) return {large_card_bytes, large_card_bytes, true};
  return {memory, buffer > 0 ? buffer : memory};
}

int measured_cores(const ProfileData& data) {
  constexpr double most_cores = 1 << 16;
  if (data.machine.cores > 0) {
    return static_cast<int>(std::min(static_cast<double>(data.machine.cores), most_cores));
  }
  std::vector<double> busy_cores;
  std::string_view path;
  bool threaded = false;
  for (const auto& [id, timing] : data.cases) {
    if (path != id.path) threaded = data.traits(id.path).threaded;
    path = id.path;
    if (!threaded || !is_plain_loop(id)) continue;
    Case alone = id;
    alone.path = one_core_path();
    if (timing.host_cpu_us > 0) {
      busy_cores.push_back(timing.host_cpu_us / timing.time_us);
    } else if (const Timing* one_core = data.timing(alone)) {
      busy_cores.push_back(one_core->time_us / timing.time_us);
    }
  }
  if (busy_cores.empty()) return 1;
  // Small shapes stay on fewer threads.
  return static_cast<int>(std::clamp(std::round(quantile(busy_cores, 0.9)), 1.0, most_cores));
}

double one_core_share(const ProfileData& data, int cores) {
  if (cores == 0) return 0;
  const int all = measured_cores(data);
  if (cores >= all) return 0;
  // Under this speed-up the gap is mostly noise.
  constexpr double clear_speed_up = 1.5;
  std::map<int, std::vector<double>> shares{{1, {1}}, {all, {0}}};
  for (const auto& [usage, limited] : data.by_usage) {
    const auto& [curve, shape, working_set, count] = usage;
    if (working_set != 0 || count <= 1 || count >= all) continue;
    const Timing* one = data.timing(matvec_case(one_core_path(), shape));
    const Timing* every = data.timing(matvec_case(curve->key.path, shape));
    if (one == nullptr || every == nullptr || one->time_us < clear_speed_up * every->time_us) {
      continue;
    }
    shares[count].push_back((limited->time_us - every->time_us) / (one->time_us - every->time_us));
  }
  double fewer = 1;
  double fewer_share = 1;
  for (const auto& [count, seen] : shares) {
    // Fewer cores are never faster, and a small case that fell to their caches sets no rule.
    const double amdahl = (1.0 / count - 1.0 / all) / (1 - 1.0 / all);
    const double share = std::min(std::max(median(seen), amdahl / 2), fewer_share);
    if (count == cores) return share;
    if (count > cores) {
      return std::lerp(fewer_share, share, (1 / fewer - 1.0 / cores) / (1 / fewer - 1.0 / count));
    }
    fewer = count;
    fewer_share = share;
  }
  return 0;
}

}  // namespace breakeven
