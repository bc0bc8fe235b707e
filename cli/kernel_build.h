// Building a user's OpenCL source in a child process, for check-kernel and time-kernel.
#pragma once

#include <functional>
#include <string>

#include "kernels/catalog.h"
#include "kernels/user/description.h"
#include "support/process/forked.h"

namespace breakeven {

using BuildUse = std::function<int(const DevicePtr&, const Device::Build&, const Parent&)>;

/// `use` runs in the child, whether or not the build succeeded. Throws InputError for an unknown
/// device, and DeviceError where there is none or its driver crashes or hangs.
ForkedOutcome build_in_child(const user::Source& source, const std::string& device,
                             const BuildUse& use);

/// "fir.cl does not build on ...", with the driver's error.
std::string build_failure_text(const user::Source& source, const Device& device,
                               const Device::Build& build);

}  // namespace breakeven
