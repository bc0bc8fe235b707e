// Facts about the computer that this process runs on.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace breakeven {

/// The processor's name, as results and profiles record it. On Arm it is the cores of each kind, as
/// in "4x Cortex-A55 + 4x Cortex-A76".
std::string host_cpu_name(const std::filesystem::path& root = "/");

/// The whole cores that the lowest CPU quota on this process's cgroup or its parents keeps busy, or
/// more than any mask has. `root` is where /proc and /sys are.
int quota_cores(const std::filesystem::path& root = "/");

/// The lowest memory limit on the same groups, or INT64_MAX.
std::int64_t cgroup_memory_bytes(const std::filesystem::path& root = "/");

/// The cores in this process's affinity mask, or fewer where a quota would throttle them.
int allowed_cores();

/// The memory that this process may use: the machine's, or a lower cgroup or address-space limit.
std::int64_t host_memory_bytes();

}  // namespace breakeven
