#include "support/host.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>

#include "support/cores.h"
#include "tests/support/program.h"

namespace breakeven::test {
namespace {

using testing::ElementsAre;

TEST(Host, ArmMachinesAreNamedByTheirCores) {
  const auto name_of = [](const std::string& cpuinfo) {
    const ScratchFolder root;
    root.write("proc/cpuinfo", cpuinfo);
    return host_cpu_name(root.path());
  };
  const auto core = [](const char* implementer, const char* part) {
    return fmt::format(
        "processor\t: 0\nmodel name\t: ARMv8 Processor rev 1 (v8l)\nCPU implementer\t: {}\n"
        "CPU variant\t: 0x0\nCPU part\t: {}\n\n",
        implementer, part);
  };
  EXPECT_EQ(name_of(core("0x41", "0xd0b") + core("0x41", "0xd05") + core("0x41", "0xd05")),
            "2x Cortex-A55 + 1x Cortex-A76");
  EXPECT_EQ(name_of(core("0x61", "0x022")), "1x Arm 0x61:0x022");
  EXPECT_EQ(name_of("model\t\t: 1\nmodel name\t: Some x86 @ 2 GHz \n"), "Some x86 @ 2 GHz");
}

TEST(Host, AContainersQuotaLimitsTheCores) {
  const ScratchFolder root;
  const auto cores_with = [&](const std::string& file, const char* content) {
    root.write("sys/fs/cgroup/" + file, content);
    return quota_cores(root.path());
  };
  EXPECT_GE(cores_with("cpu/cpu.cfs_period_us", "100000\n"), 1024);
  EXPECT_EQ(cores_with("cpu/cpu.cfs_quota_us", "400000\n"), 4);
  EXPECT_GE(cores_with("cpu/cpu.cfs_quota_us", "-1\n"), 1024);
  EXPECT_GE(cores_with("cpu.max", "max 100000\n"), 1024);
  EXPECT_EQ(cores_with("cpu.max", "250000 100000\n"), 2);
  EXPECT_EQ(cores_with("cpu.max", "50000 100000\n"), 1);
}

TEST(Host, TheLowestLimitOnTheWayToItsOwnCgroupHolds) {
  const ScratchFolder systemd;
  systemd.write("proc/self/cgroup", "0::/user.slice/run:7.scope\n");
  systemd.write("sys/fs/cgroup/user.slice/cpu.max", "300000 100000\n");
  systemd.write("sys/fs/cgroup/user.slice/memory.max", "max\n");
  systemd.write("sys/fs/cgroup/user.slice/run:7.scope/cpu.max", "800000 100000\n");
  systemd.write("sys/fs/cgroup/user.slice/run:7.scope/memory.max", "5000\n");
  systemd.write("sys/fs/cgroup/other.slice/cpu.max", "100000 100000\n");
  EXPECT_EQ(quota_cores(systemd.path()), 3);
  EXPECT_EQ(cgroup_memory_bytes(systemd.path()), 5000);

  const ScratchFolder slurm;
  slurm.write("proc/self/cgroup", "5:cpuset:/\n4:memory:/slurm/job/step\n3:cpu,cpuacct:/job\n");
  slurm.write("sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "7000\n");
  slurm.write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "500000\n");
  slurm.write("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(quota_cores(slurm.path()), 5);
  EXPECT_EQ(cgroup_memory_bytes(slurm.path()), 7000);
}

class Cores : public testing::Test {
 protected:
  void describe(const char* file, const std::vector<std::string>& of_each) {
    for (std::size_t i = 0; i < of_each.size(); ++i) {
      root.write(fmt::format("sys/devices/system/cpu/cpu{}/{}", i, file), of_each[i] + "\n");
    }
  }

  [[nodiscard]] std::vector<Processor> first(int count) const {
    std::vector<int> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return read_processors(numbers, root.path());
  }

  ScratchFolder root;
};

TEST_F(Cores, AreAllAlikeWhereTheSystemSaysNothing) {
  EXPECT_THAT(thread_places(first(4), 0), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(thread_places(first(4), 2), ElementsAre(2, 1, 0, 3));
}

TEST_F(Cores, AreFilledBeforeTheirHyperThreads) {
  describe("topology/thread_siblings_list", {"0-1", "0-1", "2-3", "2-3", "4,5", "4,5"});
  EXPECT_THAT(thread_places(first(6), 0), ElementsAre(0, 2, 4, 1, 3, 5));
  EXPECT_THAT(thread_places(first(6), 3), ElementsAre(3, 0, 4, 1, 2, 5));
  EXPECT_THAT(thread_places(read_processors({1, 2, 3}, root.path()), 1), ElementsAre(1, 2, 3));
}

TEST_F(Cores, OfAHybridIntelComeFastThenEfficientThenHyperThreads) {
  describe("topology/thread_siblings_list", {"0-1", "0-1", "2-3", "2-3", "4", "5", "6"});
  root.write("sys/devices/cpu_atom/cpus", "4-6\n");
  EXPECT_THAT(thread_places(first(7), 0), ElementsAre(0, 2, 4, 5, 6, 1, 3));
}

TEST_F(Cores, AreSlowByTheirCapacityOrTheirClock) {
  describe("cpufreq/cpuinfo_max_freq", {"4800000", "3300000", "5000000", "5000000"});
  EXPECT_THAT(thread_places(first(4), 0), ElementsAre(0, 2, 3, 1));
  describe("cpu_capacity", {"414", "414", "1024", "1024"});
  EXPECT_THAT(thread_places(first(4), 2), ElementsAre(2, 3, 0, 1));
}

}  // namespace
}  // namespace breakeven::test
