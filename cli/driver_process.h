// What the commands share that call a driver in a child process.
#pragma once

#include "kernels/catalog.h"
#include "kernels/user/description.h"
#include "support/process/forked.h"

namespace breakeven {

/// A driver that is silent for this long has hung. One kernel can take a minute to compile.
inline constexpr double driver_hang_seconds = 120;

inline constexpr const char* device_option_help =
    "An index or a part of a name from 'breakeven devices' (default: the best GPU)";

/// As `run_forked`, but throws where the child dies, naming its step, and with `advice` at the end.
ForkedOutcome call_driver(const std::function<int(const Parent&)>& work, double seconds,
                          std::string_view advice = "");

using BuildUse = std::function<int(const DevicePtr&, const Device::Build&, const Parent&)>;

/// `use` runs in the child, whether or not the build succeeded. Throws InputError for an unknown
/// device, and DeviceError where there is none or its driver crashes or hangs.
ForkedOutcome build_in_child(const user::Source& source, const std::string& device,
                             const BuildUse& use);

/// "fir.cl does not build on ...", with the driver's error.
std::string build_failure_text(const user::Source& source, const Device& device,
                               const Device::Build& build);

}  // namespace breakeven
