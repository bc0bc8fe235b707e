#include "support/host.h"

#include <gtest/gtest.h>

#include "tests/support/program.h"

namespace breakeven::test {
namespace {

TEST(Host, AContainersQuotaLimitsTheCores) {
  const ScratchFolder cgroup;
  const auto cores_with = [&](const char* file, const char* content) {
    cgroup.write(file, content);
    return quota_cores(cgroup.path());
  };
  EXPECT_GE(cores_with("cpu/cpu.cfs_period_us", "100000\n"), 1024);
  EXPECT_EQ(cores_with("cpu/cpu.cfs_quota_us", "400000\n"), 4);
  EXPECT_GE(cores_with("cpu/cpu.cfs_quota_us", "-1\n"), 1024);
  EXPECT_GE(cores_with("cpu.max", "max 100000\n"), 1024);
  EXPECT_EQ(cores_with("cpu.max", "250000 100000\n"), 2);
  EXPECT_EQ(cores_with("cpu.max", "50000 100000\n"), 1);
}

}  // namespace
}  // namespace breakeven::test
