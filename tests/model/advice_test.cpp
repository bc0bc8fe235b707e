// The answers for one shape.
#include <gmock/gmock.h>

#include "breakeven/error.h"
#include "model/advise/crossovers.h"
#include "model/advise/explain.h"
#include "model/advise/search.h"
#include "model/fit/fit.h"
#include "tests/model/machines.h"

namespace breakeven::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

TEST(Advice, AMeasuredCaseIsAnsweredFromItsMeasurement) {
  Results results = card_results();
  put_case(results, matvec_case("cpu_simd", condition), 7.25, {{"p99_us", 31}, {"host_cpu_us", 7}});
  const Profile profile = fit_profile(results);
  const Advice advice = advise(profile, condition);
  EXPECT_EQ(advice.verdict, Verdict::cpu);
  EXPECT_EQ(advice.best.time_us, 7.25);
  EXPECT_EQ(advice.best.source, Source::measured);
  const Tail tail = measured_tail(profile, condition, {}, advice.best);
  EXPECT_EQ(tail.p99_us, 31);
  EXPECT_EQ(tail.host_cpu_us, 7);
  EXPECT_FALSE(tail.p50_us);
}

TEST(Advice, IntervalsWidenOutsideTheMeasuredRange) {
  const PathTime inside = advise(card_profile(), Shape::dense(700, 700)).best_cpu;
  const PathTime outside = advise(card_profile(), Shape::dense(200000, 200000)).best_cpu;
  EXPECT_EQ(inside.source, Source::model);
  EXPECT_EQ(outside.source, Source::extrapolated);
  EXPECT_GT(outside.high_us / outside.low_us, 4 * inside.high_us / inside.low_us);
}

TEST(Advice, IsTooCloseAtTheCrossingAndSureFarFromIt) {
  const Shape shape = Shape::dense(300, 300);
  const double factor = find_crossovers(card_profile(), shape).scale.break_even.value().at;
  EXPECT_EQ(advise(card_profile(), shape).verdict, Verdict::cpu);
  EXPECT_EQ(advise(card_profile(), *scaled_shape(shape, factor)).verdict, Verdict::too_close);
  EXPECT_EQ(advise(card_profile(), *scaled_shape(shape, 2 * factor)).verdict, Verdict::offload);
}

TEST(Advice, BreakEvenValuesAreWhereTheAdviceChanges) {
  const Crossovers crossovers = find_crossovers(card_profile(), condition);
  const auto batch = static_cast<int>(crossovers.batch.break_even.value().at);
  EXPECT_EQ(advise(card_profile(), condition.with_batch(batch - 1)).best.path, "cpu_simd");
  EXPECT_EQ(advise(card_profile(), condition.with_batch(batch)).best.path, "cl_copy");
  EXPECT_EQ(find_crossovers(card_profile(), condition.with_batch(100)).batch.pays_at, 100);
  EXPECT_FALSE(crossovers.reuse.break_even);
  // 5 µs on the CPU, less the 1.1 µs of copies and kernel.
  EXPECT_NEAR(crossovers.fixed_cost_us.break_even.value().at, 3.9, 0.6);
}

TEST(Advice, EveryCrossingIsListedButNoiseIsNot) {
  const auto lead = [](double batch) -> std::optional<Lead> {
    if (batch == 4) return Lead{0.01, 0.1};
    return Lead{(batch >= 10 && batch < 100) || batch >= 700 ? 1.0 : -1.0, 0.1};
  };
  const auto at = [](double value) { return testing::Field(&Crossing::at, value); };
  EXPECT_THAT(search_crossover({.to = 4096, .lead = lead}).crossings,
              ElementsAre(at(10), at(100), at(700)));
  EXPECT_THAT(search_crossover({.to = 4096, .lead = lead}).break_even, Optional(at(10)));
  EXPECT_THAT(search_crossover({.to = 4096, .asked = 200, .lead = lead}).break_even,
              Optional(at(700)));
}

TEST(Advice, TheBreakdownSumsToTheTime) {
  const Shape shape = Shape::dense(2000, 500).with_batch(32);
  const PathTime time = advise(card_profile(), shape, {.reuse = 4}).best_offload.value();
  const Breakdown parts = break_down(card_profile(), shape, {.reuse = 4}, time).value();
  EXPECT_NEAR(parts.fixed_us, 18, 2);
  EXPECT_NEAR(parts.download_us, 2000 * 32 * 4 / 12e3, 4);
  EXPECT_NEAR(parts.weights_us, (5 + 4e6 / 12e3) / 4, 8);
  EXPECT_NEAR(
      parts.fixed_us + parts.upload_us + parts.kernel_us + parts.download_us + parts.weights_us,
      time.time_us, 1e-6);
}

TEST(Advice, WhatHasNoDataIsNotMeasured) {
  const Profile profile = fit_profile(plain_results());
  const Crossovers crossovers = find_crossovers(profile, condition);
  EXPECT_FALSE(crossovers.batch.was_searched());
  EXPECT_FALSE(crossovers.reuse.was_searched());
  EXPECT_TRUE(crossovers.scale.extrapolated || !crossovers.scale.break_even);

  const Advice batched = advise(profile, condition.with_batch(64));
  EXPECT_EQ(batched.verdict, Verdict::too_close);
  EXPECT_EQ(batched.best.source, Source::extrapolated);

  const Advice handed_over = advise(profile, condition, {.reuse = 1});
  EXPECT_EQ(handed_over.verdict, Verdict::no_gpu);
  EXPECT_THAT(unmeasured_paths(profile, {.reuse = 1}, handed_over), ElementsAre("cl_copy"));
}

TEST(Advice, ADeviceThatIsACpuIsNeverAdvised) {
  Results results = card_results();
  results.machine.device_type = "cpu";
  const Profile profile = fit_profile(results);
  const Shape large = Shape::dense(4000, 4000);
  const Advice advice = advise(profile, large);
  EXPECT_EQ(advice.verdict, Verdict::no_gpu);
  EXPECT_EQ(advice.paths.front().path, "cl_copy");
  EXPECT_EQ(advice.best.path, "cpu_simd");
  EXPECT_EQ(Chooser(profile).choose(large).path, "cpu_simd");
  EXPECT_THAT(machine_notes(profile), Contains(HasSubstr("is a CPU")));
}

TEST(Advice, SaysWhereOnlyASpecialPathWins) {
  Results results = plain_results();
  EXPECT_THAT(shape_answer(fit_profile(results), condition, {}).left_out,
              Contains(HasSubstr("was not tried")));
  put_case(results, matvec_case("cl_copy", condition, Weights::once, Io::in_place), 2);
  for (const bool in_place : {false, true}) {
    EXPECT_THAT(shape_answer(fit_profile(results), condition, {.in_place = in_place}).notes,
                ElementsAre(HasSubstr("wins only where the program keeps")));
  }
}

TEST(Advice, NamesThePathWhoseTimeIsExtrapolated) {
  Results results = plain_results();
  const Shape large = Shape::dense(9000, 9000);
  put_case(results, matvec_case("cpu_simd", large), 20000);
  const Profile profile = fit_profile(results);
  EXPECT_THAT(shape_answer(profile, large, {}).notes,
              ElementsAre(HasSubstr("cl_copy is extrapolated beyond the sizes measured")));
}

TEST(Advice, ADeviceOfNoGivenTypeIsSaidToCountAsAGpu) {
  Results results = plain_results();
  for (const char* type : {"", "toaster", "none"}) {
    results.machine.device_type = type;
    const Profile profile = fit_profile(results);
    EXPECT_EQ(profile.device_type(), "unknown");
    EXPECT_THAT(machine_notes(profile), Contains(HasSubstr("so it counts as one")));
  }
}

TEST(Advice, SaysWhyNoOffloadHasATime) {
  const auto notes = [](const Results& results, const Usage& usage) {
    return shape_answer(fit_profile(results), condition, usage).notes;
  };
  EXPECT_THAT(notes(plain_results(), {.reuse = 2}), ElementsAre(HasSubstr("leave out --reuse")));
  Results results = fake_results(discrete_card, {.paths = {"cpu_simd"}, .shapes = 0});
  put_case(results, matvec_case("cl_copy", Shape::dense(8, 8)), 20);
  EXPECT_THAT(notes(results, {}), ElementsAre(HasSubstr("too few to answer")));
  put_case(results, matvec_case("cl_copy", condition, Weights::each_call), 90);
  EXPECT_THAT(notes(results, {}), ElementsAre(HasSubstr("ask with --reuse 1")));
}

TEST(Advice, TheChoiceIsTheFastestPathAtAnyReuse) {
  const Profile profile = fit_profile(fake_results(
      discrete_card, {.paths = {"cpu_simd", "cl_a", "cl_copy", "cl_z"}, .shapes = 40}));
  for (const double reuse : {1.0, 1.5, 10.0, 1000.0}) {
    const Chooser chooser(profile, {.reuse = reuse});
    for (const Shape& shape : scattered_shapes(40, 1)) {
      EXPECT_EQ(chooser.choose(shape).path, advise(profile, shape, {.reuse = reuse}).paths[0].path);
    }
  }
}

TEST(Advice, UsageLimitsThePaths) {
  Results results = plain_results();
  put_case(results, matvec_case("cpu_threads", condition), 1);
  const Profile profile = fit_profile(results);
  EXPECT_EQ(advise(profile, condition).best.path, "cpu_threads");
  EXPECT_EQ(advise(profile, condition, {.cores = 1}).best.path, "cpu_simd");
  EXPECT_EQ(Chooser(profile, {.paths = {"cpu_simd"}}).choose(condition).path, "cpu_simd");
  EXPECT_EQ(Chooser(profile, {.paths = {"cl_copy"}}).choose(condition).path, "");
  EXPECT_THROW(advise(profile, condition, {.paths = {"cl_copy"}}), InputError);
  EXPECT_THROW(advise(profile, condition, {.reuse = 0.5}), InputError);
}

TEST(Advice, TheSameCodeUnderAnotherNameIsNoRival) {
  Results results = plain_results();
  const auto best_with = [&](const char* path, double time_us) {
    put_case(results, matvec_case(path, condition), time_us);
    return advise(fit_profile(results), condition).best.path;
  };
  EXPECT_EQ(best_with("cpu_simd", 5), "cpu_simd");
  EXPECT_EQ(best_with("cpu_avx512", 4), "cpu_simd");
  EXPECT_EQ(best_with("cpu_threads", 3.5), "cpu_threads");
}

TEST(Advice, OfTwoLikeTimesTheSurerOneLeads) {
  const std::vector<PathTime> times = {{"cpu_a", Io::staged, 10, 9, 11},
                                       {"cpu_b", Io::staged, 9, 4, 20}};
  EXPECT_EQ(side_leader(times, false).value().path, "cpu_a");
  EXPECT_EQ(side_leader({times[0], {"cpu_b", Io::staged, 9, 8, 10}}, false).value().path, "cpu_b");
  EXPECT_EQ(side_leader({times[0], {"cpu_b", Io::staged, 5, 2, 11}}, false).value().path, "cpu_b");
  EXPECT_FALSE(side_leader(times, true));
}

TEST(Advice, WarnsOfThreadsThatSharedOneCore) {
  const auto notes_with = [](int allowed, double busy_cores) {
    Results results = plain_results();
    results.machine.cores = allowed;
    for (int batch = 100; batch < 110; ++batch) {
      put_case(results, matvec_case("cpu_threads", condition.with_batch(batch)), 2000,
               {{"host_cpu_us", 2000 * busy_cores}});
    }
    return machine_notes(Profile::parse(profile_json(fit_profile(results))));
  };
  const auto warns = Contains(HasSubstr("The threads shared one core"));
  EXPECT_THAT(notes_with(16, 1.02), warns);
  EXPECT_THAT(notes_with(2, 1.9), testing::Not(warns));
  EXPECT_THAT(notes_with(1, 1), testing::Not(warns));
}

TEST(Advice, APathOfALaterVersionIsKnownByItsStoredTraits) {
  Results results = plain_results();
  put_case(results, matvec_case("cpu_later", condition), 1);
  results.traits["cpu_later"] = "host threaded some_later_word";
  const Profile profile = Profile::parse(profile_json(fit_profile(results)));
  EXPECT_EQ(advise(profile, condition).best.path, "cpu_later");
  EXPECT_EQ(advise(profile, condition, {.cores = 1}).best.path, "cpu_simd");
}

}  // namespace
}  // namespace breakeven::test
