#include "support/host.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>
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

// `id` is the implementer and the part, as Linux prints them.
std::string arm_core_name(const std::string& id) {
  static const std::map<std::string, std::string> known = {
      {"0x41:0xd03", "Cortex-A53"},  {"0x41:0xd05", "Cortex-A55"},   {"0x41:0xd07", "Cortex-A57"},
      {"0x41:0xd08", "Cortex-A72"},  {"0x41:0xd0b", "Cortex-A76"},   {"0x41:0xd41", "Cortex-A78"},
      {"0x41:0xd0c", "Neoverse N1"}, {"0x41:0xd42", "Cortex-A78AE"}, {"0x41:0xd40", "Neoverse V1"},
      {"0x41:0xd49", "Neoverse N2"}, {"0x41:0xd4f", "Neoverse V2"}};
  return known.contains(id) ? known.at(id) : "Arm " + id;
}

}  // namespace

std::string host_cpu_name(const std::filesystem::path& root) {
  std::ifstream info(root / "proc/cpuinfo");
  std::string name;
  std::string implementer;
  std::map<std::string, int> arm_cores;
  for (std::string line; std::getline(info, line);) {
    const std::size_t first = line.find_first_not_of(" \t", line.find(':') + 1);
    if (first == std::string::npos) continue;
    const std::string value = line.substr(first, line.find_last_not_of(" \t") - first + 1);
    if (line.starts_with("model name") && name.empty()) name = value;
    if (line.starts_with("CPU implementer")) implementer = value + ':';
    if (line.starts_with("CPU part")) ++arm_cores[implementer + value];
  }
  // Arm kernels give no model name, or one that all machines share.
  if (!arm_cores.empty()) name.clear();
  for (const auto& [id, count] : arm_cores)
    name += fmt::format("{}{}x {}", name.empty() ? "" : " + ", count, arm_core_name(id));
  utsname system{};
  return !name.empty() ? name : uname(&system) == 0 ? system.machine : "unknown";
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
