// Every shape of the fused kernel. The one that tuning picks here is in tests/frame.
#include "kernels/opencl/frame/fused.h"

#include <gmock/gmock.h>

#include "kernels/lpcnet/frame_trial.h"
#include "tests/support/device.h"

namespace breakeven::opencl {
namespace {

TEST(FusedKernel, IsRightInEveryShape) {
  const DevicePtr& device = test::test_device();
  if (!device) GTEST_SKIP() << "there is no OpenCL device";
  std::vector<FusedShape> shapes = fused_shapes(device->info());
  ASSERT_FALSE(shapes.empty());
  if (test::small_tests()) shapes.resize(1);  // An emulator takes minutes for each of the others.
  for (const FusedShape& whole : shapes) {
    FusedShape shape = launchable(runtime_of(device), whole).value();
    shape.parts = 2;
    const int streams = test::small_tests() ? 1 : 17;
    const auto executor =
        make_fused_executor(benchmark_network(), streams, runtime_of(device), shape);
    EXPECT_NO_THROW(
        check_frames(*executor, benchmark_network(), streams, test::small_tests() ? 1 : 2))
        << shape.group_streams << " streams a group, " << shape.item_streams << " an item";
  }
}

TEST(FusedKernel, KeepsToTheDevicesLimits) {
  DeviceInfo small{.global_memory_bytes = 1 << 28,
                   .max_allocation_bytes = 1 << 26,
                   .local_memory_bytes = 32768,
                   .max_work_group_size = 128};
  EXPECT_EQ(fused_entry().needs(&small), "");
  for (const FusedShape& shape : fused_shapes(small)) EXPECT_LE(shape.local_bytes(), 32768);
  EXPECT_EQ(fused_entry().refuses({.streams = 7000}, &small), "");
  EXPECT_THAT(fused_entry().refuses({.streams = 8000}, &small),
              testing::HasSubstr("8000 streams do not fit"));
  small.max_work_group_size = 2;
  EXPECT_THAT(fused_entry().needs(&small), testing::HasSubstr("4 work-items"));
}

}  // namespace
}  // namespace breakeven::opencl
