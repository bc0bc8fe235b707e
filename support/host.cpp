#include "support/host.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace breakeven {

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

int quota_cores(const std::filesystem::path& cgroup) {
  // Both versions of cgroups fail the test below where there is no quota: "max", and -1.
  std::int64_t quota_us = 0;
  std::int64_t period_us = 0;
  if (!(std::ifstream(cgroup / "cpu.max") >> quota_us >> period_us)) {
    std::ifstream(cgroup / "cpu/cpu.cfs_quota_us") >> quota_us;
    std::ifstream(cgroup / "cpu/cpu.cfs_period_us") >> period_us;
  }
  if (quota_us <= 0 || period_us <= 0) return CPU_SETSIZE;
  return static_cast<int>(std::clamp<std::int64_t>(quota_us / period_us, 1, CPU_SETSIZE));
}

int allowed_cores() {
  static const int most = quota_cores("/sys/fs/cgroup");
  cpu_set_t mask;
  return sched_getaffinity(0, sizeof mask, &mask) == 0 ? std::clamp(CPU_COUNT(&mask), 1, most) : 1;
}

std::int64_t host_memory_bytes() {
  std::int64_t bytes = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  for (const char* file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    std::int64_t limit = 0;
    if (std::ifstream(file) >> limit && limit > 0) bytes = std::min(bytes, limit);
  }
  rlimit space{};
  if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur < static_cast<rlim_t>(bytes)) {
    bytes = static_cast<std::int64_t>(space.rlim_cur);
  }
  return bytes;
}

}  // namespace breakeven
