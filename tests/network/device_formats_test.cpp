// The device's network kernels with weights other than float32.
#if BREAKEVEN_OPENCL
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>

#include "kernels/opencl/formats.h"
#include "kernels/opencl/network/chain.h"
#include "kernels/opencl/network/one_launch.h"
#include "tests/network/networks.h"
#include "tests/opencl/variants.h"
#include "tests/support/device.h"

namespace breakeven::test {
namespace {

using namespace opencl;

// Columns that fill no word and rows that fill no block; outputs that are cut and repeated; batches
// of a layer's own; sparse layers, one without a block; and floats before and after bytes.
constexpr const char* int8_layers =
    "13x21/int8 22x141/int8 9x14 21x50~0.4/int8 5x7#3/int8 7x5#3/int8 1x9#2/int8 16x4~0.01/int8 "
    "10x30@2/int8";

// A layer of each format, each with an odd stride where it has one.
std::string layer_of_each_format() {
  std::string layers;
  for (const WeightFormat& format : weight_formats()) {
    layers += fmt::format("19x13{}/{} ", format.is_quantised ? "" : ":23", format.name);
  }
  return layers;
}

class FormatKernels : public testing::Test {
 protected:
  void SetUp() override {
    if (!test_device()) GTEST_SKIP() << "there is no device";
  }

  static Runtime& runtime() { return runtime_of(test_device()); }
};

TEST_F(FormatKernels, AnInt8ChainIsRightWithEveryKernel) {
  const RandomNetwork network(parse_steps(int8_layers));
  const Stack stack = with_every_activation(network.stack());
  DeviceInfo gpu = test_device()->info();
  gpu.type = "gpu";
  for (const int streams : {1, 9}) {
    if (streams == 1 && !tries_every_variant()) continue;
    std::set<std::string> kernels;
    const Shape dense = stack.shape(1).with_batch(streams);
    for (const LayerTiling& form : layer_tilings(dense, gpu)) {
      if (!kernels.insert(form.kernel_name(dense)).second) continue;
      if (!tries_every_variant() && form.quads * form.packs > 1) continue;
      SCOPED_TRACE(form.kernel_name(dense));
      const auto tiling = [&](const Shape& shape) {
        const bool has_form =
            shape.format().is_quantised &&
            std::ranges::any_of(layer_tilings(shape, gpu), [&](const LayerTiling& other) {
              return other.kernel_name(shape) == form.kernel_name(shape);
            });
        // The size of group that a CPU's driver has compiled for already.
        LayerTiling chosen = has_form ? form : LayerTiling{};
        chosen.depth = shape.cols() > 100 ? 8 : 4;
        chosen.row_lanes = 2;
        chosen.pack_lanes = 8 / chosen.depth;
        return chosen;
      };
      const auto chain = make_chain(stack, streams, runtime(), {.tiling = tiling});
      EXPECT_NO_THROW(check_network(*chain, stack, streams, Signs::mixed));
    }
    EXPECT_GT(kernels.size(), 1U);
  }
}

TEST_F(FormatKernels, AnInt8ChainIsRightOnTheMatrixInstruction) {
  if (!takes_ptx(test_device()->info())) GTEST_SKIP() << "only NVIDIA's devices have it";
  ASSERT_TRUE(has_int8_tiles(runtime()));
  const auto tiling = [](const Shape& shape) {
    return LayerTiling{.tiles = shape.format().is_quantised && !shape.is_sparse()};
  };
  const RandomNetwork network(parse_steps(std::string("40x70/int8 8x102/int8 ") + int8_layers));
  for (const Stack& stack : {network.stack(), with_every_activation(network.stack())}) {
    const auto chain = make_chain(stack, 37, runtime(), {.tiling = tiling});
    EXPECT_NO_THROW(check_network(*chain, stack, 37, Signs::mixed));
  }
}

TEST_F(FormatKernels, AChainTakesEveryFormat) {
  const RandomNetwork network(parse_steps(layer_of_each_format()));
  const auto chain = make_chain(network.stack(), 6, runtime());
  EXPECT_NO_THROW(check_network(*chain, network.stack(), 6, Signs::mixed));
}

TEST_F(FormatKernels, OneLaunchOfInt8IsRightWithEveryGroup) {
  const RandomNetwork network(parse_steps(int8_layers));
  const Stack stack = with_every_activation(network.stack());
  for (const int together : {1, 4, 8}) {
    if (!tries_every_variant() && together != 1) continue;
    const int streams = together + 3;
    const FusedGroup group{together, 16, together == 4 ? 8 : 2};
    const auto fused = make_fused_network(stack, streams, runtime(), group);
    EXPECT_NO_THROW(check_network(*fused, stack, streams, Signs::mixed)) << together;
  }
}

TEST_F(FormatKernels, OneLaunchIsRightWithTheGroupThatManyStreamsGet) {
  const DeviceInfo& device = test_device()->info();
  if (device.type != "gpu") GTEST_SKIP() << "a CPU device has no choice of groups";
  // FARGAN's longest inputs and outputs.
  const RandomNetwork network(parse_steps("64x32 192x328/int8 4x192 480x272/int8 128x688/int8"));
  const int streams = 8 * device.compute_units + 21;
  const auto fused = make_fused_network(network.stack(), streams, runtime());
  EXPECT_NO_THROW(check_network(*fused, network.stack(), streams, Signs::mixed));
}

TEST_F(FormatKernels, BothFindRangesInTheFormsThatTuningChooses) {
  if (test_device()->info().type != "gpu") GTEST_SKIP() << "a CPU device is not tuned";
  const RandomNetwork network(
      parse_steps("192x328/int8 480x272/int8 128x688/int8 4x192 64x64/int8"));
  const Stack stack = with_every_activation(network.stack());
  for (const int streams : {1, 8 * test_device()->info().compute_units + 21}) {
    for (const auto& executor :
         {make_chain(stack, streams, runtime()), make_fused_network(stack, streams, runtime())}) {
      EXPECT_NO_THROW(check_network(*executor, stack, streams, Signs::mixed)) << streams;
    }
  }
}

TEST_F(FormatKernels, OneLaunchTakesEveryFormat) {
  const RandomNetwork network(parse_steps(layer_of_each_format()));
  const auto fused = make_fused_network(network.stack(), 6, runtime(),
                                        FusedGroup{tries_every_variant() ? 4 : 1, 16, 2});
  EXPECT_NO_THROW(check_network(*fused, network.stack(), 6, Signs::mixed));
}

TEST_F(FormatKernels, OneLaunchKeepsInt8InputsAsBytes) {
  const DeviceInfo& device = test_device()->info();
  const auto most_cols = device.local_memory_bytes - drivers_local_bytes - 16 * 4;
  const auto case_with = [](std::int64_t cols) {
    const Workload workload = parse_steps(fmt::format("2x{}/int8 2x2", cols));
    return network_case("cl_fused", network_id("wide", workload), 1);
  };
  const CatalogEntry entry = fused_network_entry();
  EXPECT_THAT(case_skip_reason(entry, case_with(most_cols + 1), &device),
              testing::HasSubstr("bytes of local memory"));
  EXPECT_NO_THROW(prepare_trial(entry, case_with(most_cols), test_device())->check());
}

}  // namespace
}  // namespace breakeven::test
#endif
