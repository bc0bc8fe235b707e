// Setting a profile against the machine that a plan runs on.
#pragma once

#include "breakeven/plan.h"

namespace breakeven {

using Warn = decltype(PlanOptions::warn);

/// The caller's own, or else one that writes each distinct warning to standard error once. It is
/// told at once where the profile is of another CPU.
Warn warner_for(const Profile& profile, const PlanOptions& options);

/// The device of `options` or else the profile's, with a warning where the two differ. Throws
/// DeviceError, with the reason, where there is none.
std::shared_ptr<Device> device_for(const Profile& profile, const PlanOptions& options,
                                   const Warn& warn);

/// The end of a warning, where the profile lacks one of these formats; otherwise empty.
std::string how_to_measure(const Profile& profile, const std::vector<const WeightFormat*>& formats);

}  // namespace breakeven
