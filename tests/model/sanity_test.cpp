// Questions far from what the stored runs measured get no absurd answer.
#include <gmock/gmock.h>

#include <random>

#include "breakeven/answer.h"
#include "tests/model/frozen_runs.h"

namespace breakeven::test {
namespace {

// Sides of 16 to 32768 in whole groups of rows, and batches of 1 to 16384.
std::vector<Shape> far_shapes() {
  std::mt19937 random(7);
  const auto doublings = [&](double most) {
    return std::llround(std::exp2(most * static_cast<double>(random()) / std::mt19937::max()));
  };
  std::vector<Shape> shapes;
  for (int i = 0; i < 300; ++i) {
    const auto rows = 16 * doublings(11);
    const auto cols = 16 * doublings(11);
    shapes.push_back(Shape::dense(rows, cols).with_batch(doublings(14)));
  }
  return shapes;
}

std::map<std::string, PathTime> times_by_path(const Advice& advice) {
  std::map<std::string, PathTime> times;
  for (const PathTime& time : advice.paths) times[time.path] = time;
  return times;
}

TEST(StoredRunSanity, NoPathBeatsTheArithmeticOfItsHardware) {
  // In float32, an H200 does 67 TFLOP/s, and 16 cores with AVX-512 under 4.
  for (const Shape& shape : far_shapes()) {
    const double flop = 2.0 * static_cast<double>(shape.nonzeros()) * shape.batch();
    for (const PathTime& time : advise(frozen_profile("h200"), shape).paths) {
      EXPECT_LT(flop / time.time_us / 1e6, is_offload(time.path) ? 67 : 4)
          << time.path << ' ' << shape.text();
    }
  }
}

TEST(StoredRunSanity, AWideGapIsNeverTooCloseToCall) {
  std::vector<Shape> shapes = far_shapes();
  shapes.push_back(Shape::dense(16384, 16384).with_batch(4096));
  for (const Shape& shape : shapes) {
    const Advice advice = advise(frozen_profile("h200"), shape);
    if (advice.verdict != Verdict::too_close) continue;
    const double ratio = advice.best_cpu.time_us / advice.best_offload.value().time_us;
    EXPECT_LT(std::max(ratio, 1 / ratio), 5) << shape.text();
  }
}

TEST(StoredRunSanity, FourTimesTheWorkIsNeverClearlyFaster) {
  for (const char* run : {"h200", "pocl"}) {
    for (const Shape& shape : far_shapes()) {
      const Advice less = advise(frozen_profile(run), shape);
      for (const Shape& larger :
           {shape.with_batch(4LL * shape.batch()),
            Shape::dense(2LL * shape.rows(), 2LL * shape.cols()).with_batch(shape.batch())}) {
        const Advice more = advise(frozen_profile(run), larger);
        EXPECT_GT(more.best.time_us, 0.9 * less.best.time_us) << run << ' ' << larger.text();
        const auto before = times_by_path(less);
        for (const PathTime& time : more.paths) {
          if (!before.contains(time.path)) continue;
          // Its routine for one stream is the slower one across the bus: 1152x128 was measured at
          // 35 µs, and at 20 µs with a batch of 4.
          if (time.path == "cuda_cublas_mapped" && larger.batch() == 4 && shape.batch() == 1)
            continue;
          EXPECT_GT(time.high_us, before.at(time.path).time_us)
              << run << ' ' << time.path << ' ' << larger.text();
        }
      }
    }
  }
}

TEST(StoredRunSanity, AHugeReuseIsAsGoodAsAnUnlimitedOne) {
  const Profile& profile = frozen_profile("h200");
  for (const Shape& shape : far_shapes()) {
    const Advice unlimited = advise(profile, shape);
    const Advice huge = advise(profile, shape, {.reuse = 1e12});
    EXPECT_EQ(huge.verdict, unlimited.verdict) << shape.text();
    EXPECT_NEAR(huge.best.time_us, unlimited.best.time_us, 1e-3 * huge.best.time_us);
  }
}

TEST(StoredRunSanity, FewerCoresAndMoreWeightsAreNeverFaster) {
  const Profile& profile = frozen_profile("h200");
  for (const Shape& shape : far_shapes()) {
    const auto cpu_us = [&](const Usage& usage) {
      return advise(profile, shape, usage).best_cpu.time_us;
    };
    // A surer time may lead a slightly shorter one.
    constexpr double slack = 0.89;
    EXPECT_GT(cpu_us({.cores = 2}), slack * cpu_us({.cores = 4})) << shape.text();
    EXPECT_GT(cpu_us({.cores = 4}), slack * cpu_us({})) << shape.text();
    EXPECT_GT(cpu_us({.working_set = 1 << 28}), slack * cpu_us({})) << shape.text();
  }
  const Shape large = Shape::dense(2000, 2000).with_batch(100);
  EXPECT_GT(advise(profile, large, {.cores = 2}).best_cpu.time_us,
            1.3 * advise(profile, large, {.cores = 4}).best_cpu.time_us);
}

TEST(StoredRunSanity, TwoCoresDoNotHoldTheStreamsOfSixteen) {
  const auto held = [](int cores) {
    return advise(frozen_profile("h200"), lpcnet_workload(), {.cores = cores})
        .capacity(false)
        ->streams;
  };
  EXPECT_LT(held(2), 0.4 * held(0));
  EXPECT_EQ(held(64), held(0));
}

TEST(StoredRunSanity, WeightsBeyondTheCardAreNotOffloaded) {
  const Profile& profile = frozen_profile("h200");
  EXPECT_EQ(advise(profile, Shape::dense(200000, 200000)).verdict, Verdict::cpu);
}

}  // namespace
}  // namespace breakeven::test
