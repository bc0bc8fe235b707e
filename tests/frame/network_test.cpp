// The random network and inputs behave enough like real ones for their timings and checks to count.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "kernels/lpcnet/frame_trial.h"
#include "kernels/lpcnet/paths.h"
#include "tests/support/device.h"

namespace breakeven::test {
namespace {

template <typename Values>
void expect_lively(const Values& before, const Values& after) {
  double squares = 0;
  double change = 0;
  for (std::size_t i = 0; i < after.size(); ++i) {
    squares += after[i] * after[i] / static_cast<double>(after.size());
    change += std::abs(after[i] - before[i]) / static_cast<double>(after.size());
  }
  EXPECT_THAT(std::sqrt(squares), testing::AllOf(testing::Gt(0.2), testing::Lt(0.8)));
  EXPECT_GT(change, 0.1);
}

TEST(FrameNetwork, StatesStayLivelyAndDrawsSpreadOut) {
  if (small_tests()) GTEST_SKIP() << "too much work for an emulator";
  constexpr int frames = 50;
  const auto path = make_tiled_frame(benchmark_network(), 1, best_set(), 1);
  FrameReplay replay(benchmark_network(), 0);
  ReplayErrors errors;
  std::vector<FrameTrace> trace(1);
  std::vector<FrameTrace> before(1);
  std::array<int, lpcnet::levels> draws{};
  int floored = 0;
  int clipped = 0;
  for (int frame = 0; frame < frames; ++frame) {
    std::swap(trace, before);
    const FrameInput input = random_frame_inputs(1, frame)[0];
    std::array<float, lpcnet::frame_samples> samples{};
    path->run(&input, samples.data(), trace);
    // The bounds hold for this long only because rounding errors fade.
    ASSERT_NO_THROW(replay.check(input, trace[0], samples.data(), errors));
    expect_lively(before[0].state_a, trace[0].state_a);
    expect_lively(before[0].state_b, trace[0].state_b);
    for (const FrameTrace::Sample& sample : trace[0].samples) {
      ++draws[sample.excitation];
      floored += static_cast<int>(std::ranges::count(sample.probabilities, 0.0F));
    }
    for (const float sample : samples) clipped += static_cast<int>(std::abs(sample) > 1);
  }
  constexpr int samples = frames * lpcnet::frame_samples;
  EXPECT_GT(std::ranges::count_if(draws, [](int count) { return count > 0; }), 220);
  EXPECT_LT(std::ranges::max(draws), samples / 20);
  // The floor and the clamp to the outer levels are both at work, and neither rules.
  EXPECT_GT(floored / samples, 32);
  EXPECT_LT(floored / samples, 224);
  EXPECT_GT(clipped, 0);
  EXPECT_LT(clipped, samples / 10);
}

TEST(FrameNetwork, DependsOnlyOnItsSeed) {
  EXPECT_TRUE(Network(1).dual_fc_factor == benchmark_network().dual_fc_factor);
  EXPECT_FALSE(Network(2).dual_fc_factor == benchmark_network().dual_fc_factor);
}

TEST(FrameInputs, HaveStableFiltersAndSeedsOfTheirOwn) {
  std::set<std::uint32_t> seeds;
  for (const std::uint32_t frame : {0U, 1U}) {
    for (const FrameInput& input : random_frame_inputs(100, frame)) {
      EXPECT_TRUE(seeds.insert(input.seed).second);
      EXPECT_THAT(input.sharpening, testing::AllOf(testing::Ge(1), testing::Le(2)));
      // The Schur-Cohn test.
      std::vector<double> lpc(input.lpc.begin(), input.lpc.end());
      while (!lpc.empty()) {
        const double reflection = lpc.back();
        ASSERT_LT(std::abs(reflection), 0.9);
        lpc.pop_back();
        const std::vector<double> reversed(lpc.rbegin(), lpc.rend());
        for (std::size_t k = 0; k < lpc.size(); ++k) {
          lpc[k] = (lpc[k] - reflection * reversed[k]) / (1 - reflection * reflection);
        }
      }
    }
  }
}

}  // namespace
}  // namespace breakeven::test
