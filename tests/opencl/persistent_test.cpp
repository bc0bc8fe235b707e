// The persistent kernel comes and goes without a wrong answer or a hang.
#include <gtest/gtest.h>

#include <chrono>
#include <thread>

#include "breakeven/kernels.h"
#include "kernels/catalog.h"
#include "kernels/problem.h"
#include "tests/support/device.h"

namespace breakeven::opencl {
namespace {

class PersistentKernel : public testing::Test {
 protected:
  void SetUp() override {
    const CatalogEntry* entry = find_entry(catalog(), Operation::dense, "cl_persistent");
    const SkipReason skip_reason = path_skip_reason(*entry, device ? &device->info() : nullptr);
    if (!skip_reason.empty()) GTEST_SKIP() << skip_reason;
  }

  std::unique_ptr<Executor> start() {
    return make_executor("cl_persistent", problem.matrix(), device);
  }

  void expect_right(Executor& executor) {
    Floats out = problem.starting_out;
    executor.run(out.data(), problem.x.data());
    EXPECT_NO_THROW(reference.check(out.data()));
  }

  DevicePtr device = test::test_device();
  Problem problem{Shape::dense(1152, 128)};
  Reference reference = problem.reference();
};

// The pauses straddle the idle time, so that some calls meet a kernel that is just leaving.
TEST_F(PersistentKernel, AnswersAfterAnyPause) {
  const auto executor = start();
  for (int pause_ms = 0; pause_ms < 70; pause_ms += 4) {
    std::this_thread::sleep_for(std::chrono::milliseconds(pause_ms));
    expect_right(*executor);
  }
  executor->rest();
  expect_right(*executor);
}

TEST_F(PersistentKernel, NeverGivesAnEarlierCallsAnswer) {
  const auto executor = start();
  const Floats other_x(problem.x.size(), 0.5F);
  Floats ignored = problem.starting_out;
  for (int call = 0; call < 100; ++call) {
    executor->run(ignored.data(), other_x.data());
    expect_right(*executor);
  }
}

// Nothing dismisses these kernels. If they stayed, they would hold every core of a CPU device.
TEST_F(PersistentKernel, LeavesTheDeviceToOthersWhenIdle) {
  std::vector<std::unique_ptr<Executor>> idle;
  for (int i = 0; i < std::min(device->info().compute_units, 4); ++i) {
    idle.push_back(start());
    expect_right(*idle.back());
  }
  expect_right(*make_executor("cl_copy", problem.matrix(), device));
}

}  // namespace
}  // namespace breakeven::opencl
