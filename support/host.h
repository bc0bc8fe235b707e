// Facts about the computer that this process runs on.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace breakeven {

/// The processor's name, as results and profiles record it.
std::string host_cpu_name();

/// The whole cores that a container's CPU quota keeps busy, or more than any mask has.
int quota_cores(const std::filesystem::path& cgroup);

/// The cores in this process's affinity mask, or fewer where a quota would throttle them.
int allowed_cores();

/// The memory that this process may use: the machine's, or a lower cgroup or address-space limit.
std::int64_t host_memory_bytes();

}  // namespace breakeven
