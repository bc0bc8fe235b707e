// What a timed network runs and moves in each period.

#include <gmock/gmock.h>

#include <random>

#include "breakeven/error.h"
#include "kernels/network/host.h"
#include "kernels/network/network_trial.h"
#include "tests/network/networks.h"

namespace breakeven::test {
namespace {

using testing::ElementsAre;

std::vector<double> mean_calls(const PeriodCycle& cycle) {
  std::vector<double> calls(cycle.kinds[0].size());
  for (const int kind : cycle.periods) {
    for (std::size_t i = 0; i < calls.size(); ++i) calls[i] += cycle.kinds[kind][i];
  }
  for (double& each : calls) each /= static_cast<double>(cycle.periods.size());
  return calls;
}

TEST(Periods, AreAsFewAsMakeTheCallsNearlyWhole) {
  EXPECT_THAT(cycle_of(parse_steps("8x8@4 8x8")).periods, ElementsAre(0));
  EXPECT_THAT(mean_calls(cycle_of(parse_steps("64x64@1.49 64x64"))), ElementsAre(1.5, 1));
  const PeriodCycle rare = cycle_of(parse_steps("8x8 4096x4096@0.01"));
  EXPECT_NEAR(mean_calls(rare)[1], 0.01, 0.0003);
  EXPECT_EQ(std::ranges::count(rare.periods, 0), 1);
  const PeriodCycle idle = cycle_of(parse_steps("8x8@0.0001"));
  EXPECT_THAT(idle.kinds, ElementsAre(ElementsAre(1), ElementsAre(0)));
  EXPECT_THROW(cycle_of(parse_steps("8x8 4096x4096@0.00001")), InputError);
}

TEST(Periods, HaveTheWorkloadsArithmeticOnAverageInFewKinds) {
  std::mt19937 random(5);
  for (int sample = 0; sample < 200; ++sample) {
    Workload workload;
    for (int step = 0; step <= sample % 6; ++step) {
      const double calls = std::pow(10, std::uniform_real_distribution(-1.5, 1.0)(random));
      workload.steps.push_back({"", Shape::dense(1 + random() % 500, 1 + random() % 500), calls});
    }
    const PeriodCycle cycle = cycle_of(workload);
    Workload timed = workload;
    for (std::size_t i = 0; i < timed.steps.size(); ++i)
      timed.steps[i].calls = mean_calls(cycle)[i];
    EXPECT_NEAR(timed.multiply_adds() / workload.multiply_adds(), 1, 0.0201);
    EXPECT_LE(cycle.kinds.size(), workload.steps.size() + 1);
  }
}

TEST(Periods, MoveTheBytesOfTheirOwnCalls) {
  const RandomNetwork network(parse_steps("8x8@0.5>80 8x8@4>2<160"));
  EXPECT_EQ(network.stack().input_floats(), 22);
  EXPECT_EQ(network.stack().output_floats(), 160);
  EXPECT_EQ(network.period({0, 4}).input_floats(), 2);
}

TEST(Periods, UseEveryUploadedFloat) {
  const RandomNetwork network(parse_steps("8x4>44<32"));
  const auto executor = make_own_streams_network(network.stack(), 1, 1);
  const auto output_with = [&](int changed) {
    std::vector<float> x(12);
    x[changed] = 0.25F;
    std::vector<float> out(8);
    executor->run(out.data(), x.data());
    return out;
  };
  for (int changed = 0; changed < 11; ++changed) EXPECT_NE(output_with(changed), output_with(11));
}

TEST(Periods, AreRightWhereThreadsShareLongTransfers) {
  const RandomNetwork network(parse_steps("9x70>40000 9000x9<24000"));
  for (const auto make : {make_own_streams_network, make_shared_layers_network}) {
    EXPECT_NO_THROW(check_network(*make(network.stack(), 7, 3), network.stack(), 7, Signs::mixed));
  }
}

TEST(Periods, ARecurrentStepsCallsFollowEachOther) {
  const auto order = [](const char* steps) {
    return RandomNetwork(parse_steps(steps)).stack().order;
  };
  EXPECT_EQ(order("4x4 5x5@3=recurrent 6x6"), (std::vector{0, 1, 1, 1, 2}));
  EXPECT_EQ(order("4x4 5x5@3 6x6"), (std::vector{0, 1, 2, 1, 1}));
}

}  // namespace
}  // namespace breakeven::test
