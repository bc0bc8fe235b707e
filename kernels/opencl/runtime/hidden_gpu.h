// Noticing the GPUs that the machine has and OpenCL does not show.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "breakeven/device.h"

namespace breakeven::opencl {

/// Which GPUs are hidden and the remedies, or empty. `shown` holds the GPUs that OpenCL shows, and
/// `root` is where /sys and /dev are.
std::string find_hidden_gpu(const std::vector<DeviceInfo>& shown,
                            const std::filesystem::path& root = "/");

}  // namespace breakeven::opencl
