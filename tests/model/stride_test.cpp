// What a stride does to the answers: columns that overlap, or start within a cache line.
#include <gmock/gmock.h>

#include "model/advise/crossovers.h"
#include "model/fit/fit.h"
#include "tests/model/machines.h"

namespace breakeven::test {
namespace {

TEST(Advice, OverlappingColumnsCostTheirMultiplyAddsAndRuleOutBlas) {
  const Profile profile =
      fit_profile(fake_results(discrete_card, {.paths = {"cpu_simd", "cpu_openblas"}}));
  const Advice advice = advise(profile, Shape::dense(2048, 2048, 1));
  ASSERT_EQ(advice.paths.size(), 1U);
  EXPECT_EQ(advice.best.path, "cpu_simd");
  // 1,024 times the work of a matrix that takes the same room in the caches.
  const double small_us = discrete_card.time_us(matvec_case("cpu_simd", Shape::dense(64, 64)));
  EXPECT_GT(advice.best.time_us, 1024 * small_us / 2);
}

// One kernel under two names, which takes 1.6 times as long where 16 does not divide the stride.
Profile twins_profile(bool simd_ran_misaligned) {
  Results results;
  for (int side = 96; side <= 512; side += 8) {
    const Shape shape = Shape::dense(side, side);
    const double time_us = side * side / 2e4;
    put_case(results, matvec_case("cl_copy", shape), 6);
    if (side % 16 == 0) {
      put_case(results, matvec_case("cpu_simd", shape), time_us);
      put_case(results, matvec_case("cpu_avx512", shape), time_us);
    } else if (simd_ran_misaligned) {
      put_case(results, matvec_case("cpu_simd", shape), 1.6 * time_us);
    }
  }
  return fit_profile(results);
}

TEST(Advice, APathThatNeverRanMisalignedColumnsDoesNotLeadOnThem) {
  const Shape shape = Shape::dense(309, 309);
  const Profile profile = twins_profile(true);
  const Advice advice = advise(profile, shape);
  EXPECT_EQ(advice.best_cpu.path, "cpu_simd");
  EXPECT_NEAR(advice.best_cpu.time_us, 1.6 * 309 * 309 / 2e4, 0.2);
  EXPECT_EQ(advice.verdict, Verdict::offload);
  const Usage twin{.paths = {"cpu_avx512"}};
  EXPECT_EQ(advise(profile, shape, twin).best.source, Source::extrapolated);
  EXPECT_EQ(advise(profile, Shape::dense(304, 309), twin).best.source, Source::model);
  EXPECT_EQ(advise(twins_profile(false), shape).best_cpu.source, Source::model);
}

TEST(Advice, ScalingKeepsAlignedColumnsAligned) {
  EXPECT_EQ(scaled_shape(Shape::dense(128, 100), 2.3), Shape::dense(288, 235));
  EXPECT_EQ(scaled_shape(Shape::dense(100, 100, 112), 2.3), Shape::dense(230, 230, 272));
  EXPECT_EQ(scaled_shape(Shape::dense(100, 50), 2.3), Shape::dense(230, 115));
  EXPECT_EQ(scaled_shape(Shape::dense(128, 100), 0.1), Shape::dense(13, 10));
  // 6 µs is 346 x 346 weights that are aligned, and 274 x 274 that are not.
  const Profile profile = twins_profile(true);
  EXPECT_NEAR(128 * find_crossovers(profile, Shape::dense(128, 128)).scale.break_even.value().at,
              346, 7);
  EXPECT_NEAR(130 * find_crossovers(profile, Shape::dense(130, 130)).scale.break_even.value().at,
              274, 7);
}

}  // namespace
}  // namespace breakeven::test
