// Why a driver that is installed shows nothing. The loader and the drivers keep that to themselves.
#pragma once

#include <string>
#include <vector>

#include "breakeven/device.h"

namespace breakeven::opencl {

/// Each registered driver that does not load, and PoCL where it cannot create its cache folder.
/// `platforms` is what the loader has found.
std::vector<std::string> find_driver_problems(const std::vector<PlatformInfo>& platforms);

}  // namespace breakeven::opencl
