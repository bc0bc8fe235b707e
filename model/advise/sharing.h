// Whether the device touches main memory directly, for each memory mode.
#pragma once

#include "breakeven/profile.h"

namespace breakeven {

enum class Sharing { shared, copied, inconclusive, unsupported };

/// "shared", "copied", "inconclusive", "unsupported".
std::string_view name_of(Sharing sharing);

struct SharingEvidence {
  std::string path;
  Sharing answer = Sharing::inconclusive;
  /// The largest buffer that was probed, and the time to hand it over and back; 0 without a probe.
  std::int64_t bytes = 0;
  double time_us = 0;
  /// The same for the smallest buffer, and for the fastest real copy of the largest.
  double smallest_us = 0;
  double copy_us = 0;
  bool copies_by_design = false;
  /// Where it is unsupported.
  std::string skip_reason;
};

/// One entry for each memory mode that was measured or is unsupported.
std::vector<SharingEvidence> memory_sharing(const Profile& profile);

}  // namespace breakeven
