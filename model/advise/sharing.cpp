#include "model/advise/sharing.h"

#include <algorithm>
#include <set>

#include "model/predict/profile_data.h"

namespace breakeven {
namespace {

// Growth with size as a share of a real copy's. Flushing caches also grows with size, so much lies
// between the two; a driver's own copy can be several times as fast as one through staging memory.
constexpr double shared_below = 0.03;
constexpr double copied_above = 0.12;

struct Growth {
  double bytes = 0;
  double small_us = 0;
  double large_us = 0;
  double copy_small_us = 0;
  double copy_large_us = 0;
};

// Between the smallest and the largest size that both were probed at.
std::optional<Growth> growth_beside(const ProfileData& data, const std::string& path,
                                    std::string_view copy_path) {
  const auto copy_probes = data.probes(Operation::sharing, std::string(copy_path));
  const std::map<double, double> copies(copy_probes.begin(), copy_probes.end());
  std::optional<Growth> growth;
  int sizes = 0;
  for (const auto& [bytes, time_us] : data.probes(Operation::sharing, path)) {
    const auto copy = copies.find(bytes);
    if (copy == copies.end()) continue;
    if (sizes++ == 0) growth = Growth{.small_us = time_us, .copy_small_us = copy->second};
    growth->bytes = bytes;
    growth->large_us = time_us;
    growth->copy_large_us = copy->second;
  }
  return sizes >= 2 ? growth : std::nullopt;
}

// Those that were measured, or are unsupported.
std::set<std::string> memory_modes(const ProfileData& data) {
  std::set<std::string> paths;
  for (const auto& [id, timing] : data.cases) paths.insert(id.path);
  for (const auto& [path, reason] : data.unsupported) paths.insert(path);
  std::erase_if(paths, [&](const std::string& path) {
    return !data.traits(path).memory_mode && data.probes(Operation::sharing, path).empty();
  });
  return paths;
}

bool copies_by_design(const PathTraits& traits) {
  return traits.memory_mode && !traits.shares_memory;
}

// Beside the faster of the real copies, at the largest size that any was probed at.
std::optional<Growth> growth_of(const ProfileData& data, const std::string& path) {
  std::optional<Growth> best;
  for (const std::string& copy_path : memory_modes(data)) {
    if (!copies_by_design(data.traits(copy_path))) continue;
    const std::optional<Growth> growth = growth_beside(data, path, copy_path);
    if (growth && (!best || std::pair(-growth->bytes, growth->copy_large_us) <
                                std::pair(-best->bytes, best->copy_large_us))) {
      best = growth;
    }
  }
  return best;
}

SharingEvidence weigh_sharing(const ProfileData& data, const std::string& path) {
  const std::optional<Growth> growth = growth_of(data, path);
  if (!growth) {
    const auto reason = data.unsupported.find(path);
    if (reason == data.unsupported.end()) return {.path = path};
    return {.path = path, .answer = Sharing::unsupported, .skip_reason = reason->second};
  }
  SharingEvidence evidence{.path = path,
                           .bytes = static_cast<std::int64_t>(std::min(growth->bytes, 1e18)),
                           .time_us = growth->large_us,
                           .smallest_us = growth->small_us,
                           .copy_us = growth->copy_large_us,
                           .copies_by_design = copies_by_design(data.traits(path))};
  if (evidence.copies_by_design) {
    evidence.answer = Sharing::copied;
    return evidence;
  }
  const double copy_growth_us = growth->copy_large_us - growth->copy_small_us;
  if (copy_growth_us < 3 * std::max(growth->small_us, growth->copy_small_us)) return evidence;
  // The fixed cost of a round trip can itself double from one case to the next.
  const double growth_us = growth->large_us - growth->small_us;
  if (growth_us < std::max(shared_below * copy_growth_us, growth->small_us)) {
    evidence.answer = Sharing::shared;
  } else if (growth_us > copied_above * copy_growth_us) {
    evidence.answer = Sharing::copied;
  }
  return evidence;
}

}  // namespace

std::string_view name_of(Sharing sharing) {
  constexpr std::array names = {"shared", "copied", "inconclusive", "unsupported"};
  return names.at(static_cast<std::size_t>(sharing));
}

std::vector<SharingEvidence> memory_sharing(const Profile& profile) {
  const ProfileData& data = profile.data();
  std::vector<SharingEvidence> answers;
  for (const std::string& path : memory_modes(data)) answers.push_back(weigh_sharing(data, path));
  return answers;
}

}  // namespace breakeven
