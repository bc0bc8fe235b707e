#include "support/host.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <vector>

namespace breakeven {
namespace {

// The folders of this process's group and of all above it, in both versions of cgroups. A container
// may have only the top ones, which then are its own.
std::vector<std::filesystem::path> own_cgroups(const std::filesystem::path& root,
                                               const std::string& controller) {
  const std::filesystem::path top = root / "sys/fs/cgroup";
  std::vector<std::filesystem::path> groups = {top, top / controller};
  std::ifstream lines(root / "proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string name;
  while (std::getline(lines, number, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, name)) {
    const bool is_named = (',' + controllers + ',').find(',' + controller + ',') != name.npos;
    if (!controllers.empty() && !is_named) continue;
    std::filesystem::path group = is_named ? top / controller : top;
    for (const auto& step : std::filesystem::path(name).relative_path()) {
      groups.push_back(group /= step);
    }
  }
  return groups;
}

}  // namespace

std::string host_cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (!line.starts_with("model name")) continue;
    const std::size_t first = line.find_first_not_of(" \t", line.find(':') + 1);
    if (first != std::string::npos) {
      return line.substr(first, line.find_last_not_of(" \t") - first + 1);
    }
  }
  utsname system{};  // Arm kernels give no model name.
  return uname(&system) == 0 ? system.machine : "unknown";
}

int quota_cores(const std::filesystem::path& root) {
  std::int64_t cores = CPU_SETSIZE;
  for (const std::filesystem::path& group : own_cgroups(root, "cpu")) {
    // Both versions of cgroups fail the test below where there is no quota: "max", and -1.
    std::int64_t quota_us = 0;
    std::int64_t period_us = 0;
    if (!(std::ifstream(group / "cpu.max") >> quota_us >> period_us)) {
      std::ifstream(group / "cpu.cfs_quota_us") >> quota_us;
      std::ifstream(group / "cpu.cfs_period_us") >> period_us;
    }
    if (quota_us > 0 && period_us > 0)
      cores = std::clamp<std::int64_t>(quota_us / period_us, 1, cores);
  }
  return static_cast<int>(cores);
}

std::int64_t cgroup_memory_bytes(const std::filesystem::path& root) {
  std::int64_t bytes = INT64_MAX;
  for (const std::filesystem::path& group : own_cgroups(root, "memory")) {
    for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      std::int64_t limit = 0;
      if (std::ifstream(group / file) >> limit && limit > 0) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

int allowed_cores() {
  static const int most = quota_cores();
  cpu_set_t mask;
  return sched_getaffinity(0, sizeof mask, &mask) == 0 ? std::clamp(CPU_COUNT(&mask), 1, most) : 1;
}

std::int64_t host_memory_bytes() {
  std::int64_t bytes = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  bytes = std::min(bytes, cgroup_memory_bytes());
  rlimit space{};
  if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur < static_cast<rlim_t>(bytes)) {
    bytes = static_cast<std::int64_t>(space.rlim_cur);
  }
  return bytes;
}

}  // namespace breakeven
