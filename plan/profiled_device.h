// Finding a profile's device again.
#pragma once

#include <memory>

#include "breakeven/device.h"
#include "breakeven/profile.h"

namespace breakeven {

/// The device of the profile's name or, where it names none, the best GPU. Throws
/// DeviceError, with the reason, where there is no such device.
std::shared_ptr<Device> open_profiled_device(const Profile& profile);

}  // namespace breakeven
