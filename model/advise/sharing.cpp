#include "model/advise/sharing.h"

#include <algorithm>

#include "model/predict/profile_data.h"

namespace breakeven {
namespace {

// Growth with size as a share of a real copy's. Flushing caches also grows with size, so much lies
// between the two; a driver's own copy can be several times as fast as one through staging memory.
constexpr double shared_below = 0.03;
constexpr double copied_above = 0.12;

// Those that were measured, or are unsupported.
std::set<std::string> memory_modes(const ProfileData& data) {
  std::set<std::string> paths = data.paths();
  for (const auto& [path, reason] : data.unsupported) paths.insert(path);
  std::erase_if(paths, [&](const std::string& path) {
    return !data.traits(path).memory_mode && data.probes(Operation::sharing, path).empty();
  });
  return paths;
}

bool copies_by_design(const PathTraits& traits) {
  return traits.memory_mode && !traits.shares_memory;
}

Sharing sharing_by_growth(const SharingEvidence& evidence, double smallest_copy_us) {
  const double copy_growth_us = evidence.copy_us - smallest_copy_us;
  if (copy_growth_us < 3 * std::max(evidence.smallest_us, smallest_copy_us))
    return Sharing::inconclusive;
  // The fixed cost of a round trip can itself double from one case to the next.
  const double growth_us = evidence.time_us - evidence.smallest_us;
  if (growth_us < std::max(shared_below * copy_growth_us, evidence.smallest_us))
    return Sharing::shared;
  return growth_us > copied_above * copy_growth_us ? Sharing::copied : Sharing::inconclusive;
}

// It is set beside the faster of the real copies, at the largest size that any was probed at, and
// the smallest that both were.
SharingEvidence weigh_sharing(const ProfileData& data, const std::string& path) {
  SharingEvidence evidence{.path = path};
  double smallest_copy_us = 0;
  for (const std::string& copy_path : memory_modes(data)) {
    const auto copy_probes = data.probes(Operation::sharing, copy_path);
    const std::map<double, double> copies(copy_probes.begin(), copy_probes.end());
    auto own = data.probes(Operation::sharing, path);
    std::erase_if(own, [&](const auto& probe) { return !copies.contains(probe.first); });
    if (own.size() < 2 || !copies_by_design(data.traits(copy_path))) continue;
    const auto bytes = static_cast<std::int64_t>(std::min(own.back().first, 1e18));
    const double copy_us = copies.at(own.back().first);
    if (std::pair(-bytes, copy_us) >= std::pair(-evidence.bytes, evidence.copy_us)) continue;
    evidence.bytes = bytes;
    evidence.time_us = own.back().second;
    evidence.smallest_us = own.front().second;
    evidence.copy_us = copy_us;
    smallest_copy_us = copies.at(own.front().first);
  }
  if (evidence.bytes == 0) {
    if (!data.unsupported.contains(path)) return evidence;
    return {.path = path, .answer = Sharing::unsupported, .skip_reason = data.unsupported.at(path)};
  }
  evidence.copies_by_design = copies_by_design(data.traits(path));
  evidence.answer =
      evidence.copies_by_design ? Sharing::copied : sharing_by_growth(evidence, smallest_copy_us);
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
