// Noticing a GPU that the machine has and OpenCL does not show.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace breakeven::opencl {

/// Which GPU is hidden and the remedy, or empty. `shown_vendors` holds the vendor ids of the GPUs
/// that OpenCL shows, and `root` is where /sys and /dev are.
std::string find_hidden_gpu(const std::set<unsigned>& shown_vendors,
                            const std::filesystem::path& root = "/");

}  // namespace breakeven::opencl
