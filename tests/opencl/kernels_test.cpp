// Every launch shape that tuning could pick on some device, and the probes. The paths themselves,
// in the shape that wins here, are in tests/matvec.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <set>

#include "kernels/matvec_trial.h"
#include "kernels/offload.h"
#include "kernels/opencl/matvec/product.h"
#include "kernels/peers/peers.h"
#include "tests/opencl/variants.h"
#include "tests/support/device.h"

namespace breakeven::opencl {
namespace {

class OnDevice : public testing::Test {
 protected:
  void SetUp() override {
    if (!device) GTEST_SKIP() << "there is no OpenCL device";
  }

  void expect_right(const Problem& problem, const LaunchShape& launch, Io io) {
    SCOPED_TRACE(fmt::format("{}: {} items, tile {}x{}, {} slices", problem.shape.text(),
                             launch.group_size, launch.tile_rows, launch.tile_streams,
                             launch.slices));
    const auto with_launch = [&](Runtime& runtime, Operands operands) {
      operands.x_is_far = operands.weights_are_far = true;
      auto product = product_with(runtime, operands, launch);
      // rusticl allows some kernels smaller groups than the device, and the tuning passes those
      // over.
      EXPECT_TRUE(product || is_llvmpipe(device->info()));
      return product ? std::move(product) : tuned_product(runtime, operands);
    };
    const auto executor =
        make_launch_executor(problem.matrix(), matvec_case("", problem.shape, Weights::once, io),
                             runtime_of(device), alloc_host_mode, with_launch);
    Floats out = problem.starting_out;
    run_once(*executor, problem.shape, out.data(), problem.x.data());
    EXPECT_NO_THROW(problem.reference().check(out.data()));
  }

  void expect_every_launch_right(const WeightFormat& format) {
    DeviceInfo as_gpu = device->info();
    as_gpu.type = "gpu";
    // A CPU's driver compiles each kernel again for each group size.
    const bool both_group_sizes = device->info().type == "gpu" && !test::small_tests();
    std::vector<Shape> matrices = {Shape::dense(132, 37), Shape::dense(131, 37, 67)};
    // Its tiled kernel takes 64 columns at a time.
    if (format.is_quantised) matrices = {Shape::dense(132, 36), Shape::dense(67, 73)};
    if (format.has_sparse) matrices.push_back(Shape::sparse(37, 300, 0.4));
    std::set<int> tile_streams;
    for (const Shape& matrix : matrices) {
      for (const int batch : {1, 5, 67}) {
        const Problem problem(matrix.with_batch(batch).with_format(format));
        for (LaunchShape launch : launch_candidates(problem.shape, as_gpu)) {
          const bool is_usual = launch.is_tiled() || (launch.group_size <= 64 && batch < 67);
          if (launch.slices > 1 || !(is_usual || both_group_sizes)) continue;
          tile_streams.insert(launch.tile_streams);
          expect_right(problem, launch, Io::in_place);
          launch.slices = 3;
          launch.fetch = Fetch::into_local_memory;
          if (batch == 1) expect_right(problem, launch, Io::staged);
          if (batch == 1 && format.is_quantised) expect_right(problem, launch, Io::in_place);
          launch.fetch = Fetch::onto_device;
          expect_right(problem, launch, launch.tile_rows == 16 ? Io::in_place : Io::staged);
        }
      }
    }
    EXPECT_EQ(tile_streams, (std::set<int>{1, 4, 8, 64, 128}));
  }

  DevicePtr device = test::test_device();
};

TEST_F(OnDevice, EveryKernelIsRightWithAndWithoutSlices) {
  expect_every_launch_right(float32_format());
}

// int8 must match to the bit.
TEST_F(OnDevice, EveryKernelIsRightWithEveryOtherFormat) {
  for (const WeightFormat& format : weight_formats().subspan(1)) {
    if (device->info().type == "gpu") {
      expect_every_launch_right(format);
      continue;
    }
    // Elsewhere there is time for each kernel on one small matrix.
    std::vector<Shape> matrices = {Shape::dense(20, 17), Shape::dense(21, 17)};
    if (format.is_quantised) matrices = {Shape::dense(21, 70)};
    if (format.has_sparse) matrices.push_back(Shape::sparse(21, 70, 0.5));
    for (const Shape& matrix : matrices) {
      const Problem single(matrix.with_format(format));
      for (const Io io : {Io::staged, Io::in_place}) {
        expect_right(single, {64, 16, 1, 3, Fetch::into_local_memory}, io);
        expect_right(single, {64, 32, 1, 1, Fetch::onto_device}, io);
      }
      const Problem batch(single.shape.with_batch(9));
      expect_right(batch, {64, 16, 4, 2}, Io::in_place);
      if (!test::tries_every_variant()) continue;
      expect_right(batch, {64, 16, 8}, Io::staged);
      if (matrix.is_sparse()) continue;
      expect_right(batch, {256, 64, 64}, Io::in_place);
      expect_right(batch, {256, 128, 64, 2}, Io::staged);
      expect_right(batch, {256, 128, 128}, Io::staged);
    }
  }
}

TEST_F(OnDevice, EveryProbePassesItsCheck) {
  int checked = 0;
  for (const CatalogEntry& entry : catalog_with_peers()) {
    if (!std::holds_alternative<ProbeFactory>(entry.make) || !is_offload(entry.path) ||
        entry.traits().persistent || !path_skip_reason(entry, &device->info()).empty()) {
      continue;
    }
    for (const Direction direction : {Direction::to_device, Direction::to_host}) {
      const Case id{.operation = entry.operation,
                    .path = entry.path,
                    .direction = direction,
                    .bytes = entry.operation == Operation::launch ? 0 : 65536 + 48};
      const auto trial = prepare_trial(entry, id, device);
      trial->run();
      EXPECT_NO_THROW(trial->check()) << case_name(id);
      ++checked;
    }
  }
  EXPECT_GE(checked, 20);
}

TEST(DeviceMemory, CountsWeightsInTheBytesOfTheirFormat) {
  const DeviceInfo device{.global_memory_bytes = 1 << 30, .max_allocation_bytes = 3 << 19};
  const auto reason = [&](const char* format, int cols) {
    const Shape shape = Shape::dense(1024, cols).with_format(weight_format(format));
    return product_memory_skip_reason(matvec_case("cl_copy", shape), &device);
  };
  EXPECT_NE(reason("float32", 512), "");
  EXPECT_EQ(reason("float16", 512), "");
  EXPECT_NE(reason("float16", 1024), "");
  EXPECT_EQ(reason("int8", 1024), "");
  EXPECT_NE(reason("int8", 2048), "");
}

TEST(LaunchCandidates, LeaveTheDriverSomeLocalMemory) {
  const DeviceInfo device{.type = "gpu",
                          .compute_units = 132,
                          .max_allocation_bytes = 1 << 30,
                          .local_memory_bytes = 49152,
                          .max_work_group_size = 1024};
  int kept = 0;
  for (int cols = 11000; cols <= 12288; cols += 4) {
    const Shape shape = Shape::dense(16, cols);
    for (LaunchShape launch : launch_candidates(shape, device)) {
      for (const Fetch fetch : fetch_candidates(launch, shape, false, device)) {
        launch.fetch = fetch;
        kept += fetch == Fetch::into_local_memory ? 1 : 0;
        ASSERT_LE(launch.local_bytes(shape), 49152U - 64) << cols;
      }
    }
  }
  EXPECT_GT(kept, 0);
}

TEST(LaunchCandidates, KeepToTheDevicesLimits) {
  const DeviceInfo small{.type = "gpu",
                         .compute_units = 2,
                         .max_allocation_bytes = 1 << 16,
                         .local_memory_bytes = 4096,
                         .max_work_group_size = 48};
  const WeightFormat& int8 = weight_format("int8");
  for (const Shape& shape :
       {Shape::dense(1, 1), Shape::dense(48, 100000), Shape::dense(4096, 512).with_batch(256),
        Shape::sparse(16, 100000, 0.5).with_batch(9), Shape::dense(1, 1).with_format(int8),
        Shape::sparse(4096, 100000, 0.5).with_batch(256).with_format(int8)}) {
    const auto candidates = launch_candidates(shape, small);
    EXPECT_FALSE(candidates.empty());
    for (const LaunchShape& launch : candidates) {
      EXPECT_LE(launch.group_size, 48);
      EXPECT_LE(launch.local_bytes(shape), 4096U);
      EXPECT_TRUE(launch.slices == 1 || launch.slices * shape.output_floats() * 4 <= 1 << 16);
    }
  }
}

}  // namespace
}  // namespace breakeven::opencl
