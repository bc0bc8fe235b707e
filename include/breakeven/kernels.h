// Running a product on a path of the caller's choice.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "breakeven/case.h"
#include "breakeven/device.h"
#include "breakeven/executor.h"

namespace breakeven {

/// The paths that can run this shape here. `device` may be null. The peer libraries are not among
/// them: only the programs link those.
std::vector<std::string> runnable_paths(const Shape& shape, const Device* device);

/// A threaded path takes at most `cores` threads, or all for 0. Throws InputError where the path is
/// unknown or cannot run this here, and DeviceError.
std::unique_ptr<Executor> make_executor(const std::string& path, const Matrix& matrix,
                                        const std::shared_ptr<Device>& device = nullptr,
                                        Weights weights = Weights::once, Io io = Io::staged,
                                        int cores = 0);

}  // namespace breakeven
