// Why OpenCL shows less than the machine has. The loader and the drivers keep that to themselves.
#pragma once

#include <filesystem>

#include "breakeven/device.h"

namespace breakeven::opencl {

/// Which GPUs are hidden and the remedies, or empty. `shown` holds the GPUs that OpenCL shows, and
/// `root` is where /sys and /dev are.
std::string find_hidden_gpu(const std::vector<DeviceInfo>& shown,
                            const std::filesystem::path& root = "/");

/// Each registered driver that does not load, and PoCL where it cannot create its cache folder.
/// `platforms` is what the loader has found.
std::vector<std::string> find_driver_problems(const std::vector<PlatformInfo>& platforms);

}  // namespace breakeven::opencl
