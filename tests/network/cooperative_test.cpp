// Calls that share a launch: their answers, and what happens where the groups do not all run.
#if BREAKEVEN_OPENCL
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "kernels/opencl/network/chain.h"
#include "kernels/problem.h"
#include "tests/network/networks.h"
#include "tests/support/device.h"

namespace breakeven::test {
namespace {

using namespace opencl;

// Large enough to be shared among the groups, in several passes, with a small layer between them.
constexpr const char* shared_layers = "300x70 37x21 90x500@2 402x150~0.5 65x130#2 3x150";

class CooperativeKernel : public testing::Test {
 protected:
  void SetUp() override {
    if (!test_device()) GTEST_SKIP() << "there is no device";
  }

  static std::unique_ptr<NetworkExecutor> make(const Stack& stack, int streams,
                                               const Cooperation& cooperation = {}) {
    return make_chain(stack, streams, runtime_of(test_device()), {.cooperation = cooperation});
  }

  static void expect_right(const char* layers, int streams) {
    const RandomNetwork network(parse_steps(layers));
    const Stack stack = with_every_activation(network.stack());
    EXPECT_NO_THROW(check_network(*make(stack, streams), stack, streams, Signs::mixed)) << layers;
  }
};

// Its groups race on purpose, so Oclgrind does not run it.
using CooperativeGroups = CooperativeKernel;

TEST_F(CooperativeKernel, IsRightWithEveryKindOfLayer) {
  expect_right(dense_layers, 1);
  expect_right(mixed_layers, 3);
  expect_right("13x21/int8 22x141/int8 9x14 21x50~0.4/int8 5x7#3/int8 16x4~0.01/int8", 2);
}

TEST_F(CooperativeKernel, KeepsRecurrentStepsBetweenLargeLayers) {
  expect_right("12x5#20 24x6@9=recurrent 7x6#20 5x9 5x9#17", 1);
  expect_right("12x5#20 24x6@9=recurrent/int8 7x6#20/int8", 2);
}

TEST_F(CooperativeKernel, NeedsALayerThatCanJoin) {
  const auto reason = [](const char* layers, int streams) {
    const Case id = network_case("cl_cooperative", network_id("n", parse_steps(layers)), streams);
    return case_skip_reason(chain_entry(true), id, &test_device()->info());
  };
  EXPECT_EQ(reason("8x8#2 8x8#100", 8), "");
  EXPECT_THAT(reason("8x8#2", 9), testing::HasSubstr("at most 16 vectors"));
  EXPECT_THAT(reason("8x4097", 1), testing::HasSubstr("at most 4096 inputs"));
}

TEST_F(CooperativeGroups, HandOnTheirOutputs) {
  const RandomNetwork network(parse_steps(shared_layers));
  const Cooperation two{.groups = 2};
  const auto executor = make(network.stack(), 1, two);
  EXPECT_NO_THROW(check_network(*executor, network.stack(), 1, Signs::mixed));
  if (test_device()->info().type != "gpu") return;  // A CPU may have had no second thread to spare.
  EXPECT_EQ(*two.failures, 0);
}

TEST_F(CooperativeGroups, ThatCannotAllRunGiveTheRightAnswerInTheSameCall) {
  const int groups = 8 * test_device()->info().compute_units;
  const RandomNetwork network(parse_steps("2*" + std::to_string(4 * groups) + "x1000"));
  const Stack& stack = network.stack();
  const Cooperation too_many{.groups = groups};
  const auto executor = make(stack, 1, too_many);
  Random random(5);
  for (int pass = 0; pass < 8; ++pass) {
    const Floats x = random_floats(stack.input_floats(), random);
    Floats out(stack.output_floats());
    executor->run(out.data(), x.data());
    executor->observe(x.data(), [&](std::size_t call, const float* seen) {
      if (call == 0) return;
      EXPECT_THAT(out, testing::ElementsAreArray(seen, out.size())) << pass;
    });
  }
  // It tries again after 2 passes, and then after 4.
  EXPECT_EQ(*too_many.failures, 3);
  EXPECT_NO_THROW(check_network(*executor, stack, 1, Signs::mixed));
}

}  // namespace
}  // namespace breakeven::test
#endif
