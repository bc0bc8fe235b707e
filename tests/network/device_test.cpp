// The device's network kernels, in the forms that tuning may choose on any device.
#if BREAKEVEN_OPENCL
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "kernels/opencl/network/chain.h"
#include "kernels/opencl/network/one_launch.h"
#include "tests/network/networks.h"
#include "tests/support/device.h"

namespace breakeven::test {
namespace {

using namespace opencl;

class NetworkKernels : public testing::Test {
 protected:
  void SetUp() override {
    if (!test_device()) GTEST_SKIP() << "there is no device";
  }

  // What a GPU with this device's limits would be offered.
  static DeviceInfo as_gpu() {
    DeviceInfo gpu = test_device()->info();
    gpu.type = "gpu";
    gpu.compute_units = 100;
    return gpu;
  }
};

TEST_F(NetworkKernels, AChainIsRightWithEveryKernel) {
  const RandomNetwork network(parse_steps("37x21 70x300 40x70~0.3 1x9#2 6x5"));
  const Stack stack = with_every_activation(network.stack());
  for (const int streams : {1, 21}) {
    std::set<std::string> kernels;
    for (const LayerTiling& form :
         layer_tilings(Shape::dense(70, 300).with_batch(streams), as_gpu())) {
      if (!kernels.insert(form.kernel_name(Shape::dense(1, 1))).second) continue;
      SCOPED_TRACE(form.kernel_name(Shape::dense(1, 1)));
      // One size of group, since a CPU's driver compiles anew for each.
      const auto tiling = [&](const Shape& shape) {
        const auto all = layer_tilings(shape, as_gpu());
        const auto same = std::ranges::find_if(all, [&](const LayerTiling& other) {
          return other.kernel_name(shape) == form.kernel_name(shape);
        });
        LayerTiling chosen = same != all.end() ? *same : all.front();
        chosen.depth = shape.cols() > 100 ? 32 : 8;
        chosen.row_lanes = 2;
        chosen.pack_lanes = 32 / chosen.depth;
        return chosen;
      };
      const auto chain = make_chain(stack, streams, runtime_of(test_device()), {.tiling = tiling});
      EXPECT_NO_THROW(check_network(*chain, stack, streams, Signs::mixed));
    }
    EXPECT_GT(kernels.size(), 1U);
  }
}

TEST_F(NetworkKernels, AChainIsRightInSeveralLanes) {
  const RandomNetwork network(parse_steps(mixed_layers));
  // The last lane has one stream, which is not packed.
  const auto chain = make_chain(network.stack(), 17, runtime_of(test_device()), {.lanes = 3});
  EXPECT_NO_THROW(check_network(*chain, network.stack(), 17, Signs::mixed));
}

TEST_F(NetworkKernels, AChainIsRightWithLargeVectorsAndAShortOutputThatIsRepeated) {
  if (small_tests()) GTEST_SKIP() << "it is too slow here";
  const RandomNetwork network(parse_steps("3x8 5x1030 1001x5"));
  const auto chain = make_chain(network.stack(), 601, runtime_of(test_device()), {.lanes = 1});
  EXPECT_NO_THROW(check_network(*chain, network.stack(), 601, Signs::mixed));
}

TEST_F(NetworkKernels, OneLaunchIsRightWithEveryGroup) {
  for (const char* layers : {dense_layers, mixed_layers}) {
    const RandomNetwork network(parse_steps(layers));
    const Stack stack = with_every_activation(network.stack());
    for (const int together : {1, 4, 8}) {
      const auto fused =
          make_fused_network(stack, 11, runtime_of(test_device()), FusedGroup{together, 16});
      EXPECT_NO_THROW(check_network(*fused, stack, 11, Signs::mixed)) << together;
    }
  }
}

TEST_F(NetworkKernels, OneLaunchRunsOnlyWhatFitsLocalMemory) {
  const DeviceInfo& device = test_device()->info();
  const auto most_cols = (device.local_memory_bytes - drivers_local_bytes) / 4 - 16;
  const auto case_with = [](std::int64_t cols) {
    return network_case("cl_fused", network_id("wide", {.steps = {{"", Shape::dense(2, cols)}}}),
                        1);
  };
  const CatalogEntry entry = fused_network_entry();
  EXPECT_THAT(case_skip_reason(entry, case_with(most_cols + 1), &device),
              testing::HasSubstr("bytes of local memory"));
  EXPECT_NO_THROW(prepare_trial(entry, case_with(most_cols), test_device())->check());
}

}  // namespace
}  // namespace breakeven::test
#endif
