// What the profiled machine has of memory and cores, and what fewer cores cost.
#pragma once

#include "model/predict/profile_data.h"

namespace breakeven {

/// Whether there is an offload, and its device counts as a GPU.
bool has_gpu(const Profile& profile);

struct DeviceLimits {
  double memory_bytes = 0;
  double buffer_bytes = 0;
  /// The profile does not say, so these are those of a large card.
  bool assumed = false;
};

DeviceLimits device_limits(const ProfileData& data);

/// The threads that a threaded path had. An older profile shows them only in its CPU times.
int measured_cores(const ProfileData& data);

/// time(cores) = time(all) + share * (time(one) - time(all)). The share follows the `cores` cases,
/// and between them Amdahl's law. It is 0 where `cores` is 0 or at least those measured.
double one_core_share(const ProfileData& data, int cores);

}  // namespace breakeven
