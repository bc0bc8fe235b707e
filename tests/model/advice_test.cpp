// The answers for one shape, for a workload, for the whole frame and about shared memory.
#include <gmock/gmock.h>

#include <cmath>

#include "breakeven/error.h"
#include "model/advise/explain.h"
#include "model/advise/search.h"
#include "model/advise/sharing.h"
#include "model/advise/streams.h"
#include "model/advise/workload_advice.h"
#include "model/fit/fit.h"
#include "report/words.h"
#include "tests/model/machines.h"

namespace breakeven::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

const Shape condition = Shape::dense(1152, 128);

const Results& card_results() {
  static const Results results = fake_results(discrete_card, {.shapes = 80});
  return results;
}

const Profile& card_profile() {
  static const Profile profile = fit_profile(card_results());
  return profile;
}

// LPCNet's shapes at batch 1, as `bench` measures without flags.
Results plain_results() { return fake_results(discrete_card, {.shapes = 0, .each_call = false}); }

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
  const double factor = find_crossovers(card_profile(), shape).scale.break_even.value();
  EXPECT_EQ(advise(card_profile(), shape).verdict, Verdict::cpu);
  EXPECT_EQ(advise(card_profile(), *scaled_shape(shape, factor)).verdict, Verdict::too_close);
  EXPECT_EQ(advise(card_profile(), *scaled_shape(shape, 2 * factor)).verdict, Verdict::offload);
}

TEST(Advice, BreakEvenValuesAreWhereTheAdviceChanges) {
  const Crossovers crossovers = find_crossovers(card_profile(), condition);
  const auto batch = static_cast<int>(crossovers.batch.break_even.value());
  EXPECT_EQ(advise(card_profile(), condition.with_batch(batch - 1)).best.path, "cpu_simd");
  EXPECT_EQ(advise(card_profile(), condition.with_batch(batch)).best.path, "cl_copy");
  EXPECT_EQ(find_crossovers(card_profile(), condition.with_batch(100)).batch.break_even, 100);
  EXPECT_FALSE(crossovers.reuse.break_even);
  // 5 µs on the CPU, less the 1.1 µs of copies and kernel.
  EXPECT_NEAR(crossovers.fixed_cost_us.break_even.value(), 3.9, 0.6);
}

TEST(Advice, EveryCrossingIsListedButNoiseIsNot) {
  const auto lead = [](double batch) -> std::optional<Lead> {
    if (batch == 4) return Lead{0.01};
    return Lead{(batch >= 10 && batch < 100) || batch >= 700 ? 1.0 : -1.0};
  };
  EXPECT_THAT(search_crossover({.to = 4096, .lead = lead}).crossings, ElementsAre(10, 100, 700));
  EXPECT_EQ(search_crossover({.to = 4096, .lead = lead}).break_even, 10);
  EXPECT_EQ(search_crossover({.to = 4096, .asked = 200, .lead = lead}).break_even, 700);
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
  EXPECT_FALSE(crossovers.batch.measured);
  EXPECT_FALSE(crossovers.reuse.measured);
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
  EXPECT_THAT(findings_text(machine_findings(profile)), Contains(HasSubstr("is a CPU")));
}

TEST(Advice, SaysWhereOnlyASpecialPathWins) {
  Results results = plain_results();
  EXPECT_THAT(findings_text(machine_findings(fit_profile(results))),
              Contains(HasSubstr("was not tried")));
  put_case(results, matvec_case("cl_copy", condition, Weights::once, Io::in_place), 2);
  const auto notes = [&](const Usage& usage) {
    const Profile profile = fit_profile(results);
    return findings_text(
        shape_findings(profile, condition, usage, advise(profile, condition, usage)));
  };
  EXPECT_THAT(notes({}), ElementsAre(HasSubstr("would win if the program kept")));
  EXPECT_THAT(notes({.in_place = true}),
              ElementsAre(HasSubstr("wins only where the program keeps")));
  put_case(results, matvec_case("cl_persistent", condition), 3);
  EXPECT_THAT(notes({}), ElementsAre(HasSubstr("Only the persistent kernel")));
}

TEST(Advice, NamesThePathWhoseTimeIsExtrapolated) {
  Results results = plain_results();
  const Shape large = Shape::dense(9000, 9000);
  put_case(results, matvec_case("cpu_simd", large), 20000);
  const Profile profile = fit_profile(results);
  EXPECT_THAT(findings_text(shape_findings(profile, large, {}, advise(profile, large))),
              ElementsAre(HasSubstr("extrapolated beyond the sizes measured on cl_copy.")));
}

TEST(Advice, ADeviceOfNoGivenTypeIsSaidToCountAsAGpu) {
  Results results = plain_results();
  for (const char* type : {"", "accelerator", "none"}) {
    results.machine.device_type = type;
    const Profile profile = fit_profile(results);
    EXPECT_EQ(profile.device_type(), "unknown");
    EXPECT_THAT(findings_text(machine_findings(profile)),
                Contains(HasSubstr("so it counts as one")));
  }
}

TEST(Advice, SaysWhyNoOffloadHasATime) {
  const auto notes = [](const Results& results, const Usage& usage) {
    const Profile profile = fit_profile(results);
    return findings_text(
        shape_findings(profile, condition, usage, advise(profile, condition, usage)));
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
  EXPECT_NEAR(128 * find_crossovers(profile, Shape::dense(128, 128)).scale.break_even.value(), 346,
              7);
  EXPECT_NEAR(130 * find_crossovers(profile, Shape::dense(130, 130)).scale.break_even.value(), 274,
              7);
}

TEST(WorkloadAdvice, TotalsAreWeightedByTheRates) {
  const Workload workload{
      .layers = {{"small", Shape::dense(64, 64), 50000}, {"large", Shape::dense(3000, 3000), 100}}};
  const WorkloadAdvice whole = advise_workload(card_profile(), workload);
  const Advice& small = whole.layers[0].advice;
  const Advice& large = whole.layers[1].advice;
  EXPECT_EQ(small.verdict, Verdict::cpu);
  EXPECT_EQ(large.verdict, Verdict::offload);
  EXPECT_EQ(whole.verdict, Verdict::cpu);
  EXPECT_DOUBLE_EQ(whole.cpu.time_us, 50000 * small.best.time_us + 100 * large.best_cpu.time_us);
  EXPECT_DOUBLE_EQ(whole.mixed.time_us, 50000 * small.best.time_us + 100 * large.best.time_us);
  EXPECT_TRUE(whole.cpu.meets_real_time());
  EXPECT_TRUE(whole.only_a_mix_pays());
  EXPECT_THAT(findings_text(whole.findings),
              Contains(HasSubstr("only some layers are offloaded (large).")));
}

TEST(WorkloadAdvice, RealTimeIsOnlyProbableWhereTheIntervalReachesAcrossIt) {
  EXPECT_EQ(real_time_text({0.9e6, 0.8e6, 1e6}), "met");
  EXPECT_EQ(real_time_text({0.9e6, 0.5e6, 1.9e6}), "probably met");
  EXPECT_EQ(real_time_text({1.1e6, 0.5e6, 1.9e6}), "probably missed");
  EXPECT_EQ(real_time_text({1.2e6, 1.1e6, 1.9e6}), "missed");
}

TEST(WorkloadAdvice, LpcnetNeedsManyStreams) {
  const WorkloadAdvice one = advise_workload(card_profile(), lpcnet_workload());
  EXPECT_EQ(one.verdict, Verdict::cpu);
  EXPECT_FALSE(one.offloaded.value().meets_real_time());
  // One 18 µs trip a sample and one a frame, in place of four and five.
  EXPECT_NEAR(one.one_trip_bound_us.value(), 16100 * 18, 16100 * 2);
  const auto streams = static_cast<int>(one.gpu_wins_from.break_even.value());
  for (const int count : {streams - 1, streams}) {
    const WorkloadAdvice many = advise_workload(card_profile(), lpcnet_workload(), {}, count);
    EXPECT_EQ(many.offloaded->time_us < many.cpu.time_us, count == streams);
  }
}

TEST(WorkloadAdvice, APaceThatChangesTheWinnerMakesItTooClose) {
  const Workload workload{.layers = {{"condition", condition, 100}}};
  Results results = plain_results();
  const auto paced = [&](const char* path, double time_us) {
    Case id = matvec_case(path, condition);
    id.pace_us = 10000;
    put_case(results, id, time_us);
    return advise_workload(fit_profile(results), workload);
  };
  EXPECT_EQ(paced("cpu_simd", 65).verdict, Verdict::cpu);
  EXPECT_EQ(paced("cl_copy", 90).verdict, Verdict::cpu);
  const WorkloadAdvice changed = paced("cl_copy", 40);
  EXPECT_EQ(changed.verdict, Verdict::too_close);
  EXPECT_THAT(findings_text(changed.findings),
              Contains(HasSubstr("winner of a hot loop does not hold")));
  EXPECT_THAT(findings_text(changed.findings),
              Contains(HasSubstr("an offload is faster (condition)")));
}

TEST(WorkloadAdvice, PacedTimesThatDifferByNoiseAreNoWin) {
  Results results = plain_results();
  for (const auto& [path, time_us] : {std::pair{"cpu_simd", 11.69}, {"cl_copy", 11.63}}) {
    Case id = matvec_case(path, condition);
    id.pace_us = 10000;
    put_case(results, id, time_us);
  }
  const WorkloadAdvice whole =
      advise_workload(fit_profile(results), {.layers = {{"a", condition, 100}}});
  EXPECT_EQ(whole.verdict, Verdict::too_close);
  EXPECT_THAT(findings_text(whole.findings), testing::Each(testing::Not(HasSubstr("is faster"))));
}

TEST(Advice, TheSameCodeUnderAnotherNameIsNoRival) {
  Results results = plain_results();
  const auto best_with = [&](const char* path, double time_us) {
    put_case(results, matvec_case(path, condition), time_us);
    return advise(fit_profile(results), condition).best.path;
  };
  EXPECT_EQ(best_with("cpu_simd", 5), "cpu_simd");
  EXPECT_EQ(best_with("cpu_avx512", 4), "cpu_simd");
  EXPECT_EQ(best_with("cpu_threads", 4.8), "cpu_simd");
  EXPECT_EQ(best_with("cpu_threads", 3.5), "cpu_threads");
}

TEST(Advice, APathOfALaterVersionIsKnownByItsStoredTraits) {
  Results results = plain_results();
  put_case(results, matvec_case("cpu_later", condition), 1);
  results.traits["cpu_later"] = "host threaded some_later_word";
  const Profile profile = Profile::parse(profile_json(fit_profile(results)));
  EXPECT_EQ(advise(profile, condition).best.path, "cpu_later");
  EXPECT_EQ(advise(profile, condition, {.cores = 1}).best.path, "cpu_simd");
}

TEST(WorkloadAdvice, NoMixIsAdvisedWhereTheRealPaceFavoursTheCpu) {
  const Shape large = Shape::dense(3000, 3000);
  Results results = card_results();
  for (const auto& [path, time_us] : {std::pair{"cpu_simd", 3000.0}, {"cl_copy", 9000.0}}) {
    Case id = matvec_case(path, large);
    id.pace_us = 10000;
    put_case(results, id, time_us);
  }
  const WorkloadAdvice whole =
      advise_workload(fit_profile(results),
                      {.layers = {{"small", Shape::dense(64, 64), 100}, {"large", large, 100}}});
  EXPECT_EQ(whole.verdict, Verdict::too_close);
  EXPECT_FALSE(whole.only_a_mix_pays());
}

TEST(WorkloadAdvice, SaysWhatWasTimedOnOtherCoresThanThoseAskedFor) {
  Results results = plain_results();
  put_case(results, matvec_case("cpu_threads", condition), 2);
  for (const char* path : {"cpu_threads", "cl_copy"}) {
    Case id = matvec_case(path, condition);
    id.pace_us = 10000;
    put_case(results, id, 50);
  }
  const auto notes = [profile = fit_profile(results)](int cores) {
    return findings_text(
        advise_workload(profile, {.layers = {{"a", condition, 100}}}, {.cores = cores}).findings);
  };
  EXPECT_THAT(notes(0), testing::IsEmpty());
  EXPECT_THAT(notes(1), ElementsAre(HasSubstr("were timed only on other paths (a).")));
  EXPECT_THAT(notes(2), ElementsAre(HasSubstr("the times on 2 cores are estimated")));
}

TEST(FrameAdvice, FindsTheCapacitiesAndTheCrossing) {
  Results results = card_results();
  EXPECT_FALSE(advise_frame(card_profile()));
  const auto put = [&](const char* path, int streams, double time_us) {
    put_case(results, {.operation = Operation::lpcnet_frame, .path = path, .streams = streams},
             time_us, {{"p99_us", 1.25 * time_us}});
  };
  for (const int streams : {1, 4, 16, 64}) put("cpu_simd", streams, 500.0 * streams);
  for (const int streams : {1, 16}) put("cl_copy", streams, 12000 + 100.0 * streams);
  for (const int streams : {1, 64, 1024, 4096}) put("cl_fused", streams, 3200 + 2.0 * streams);
  const Profile profile = fit_profile(results);
  EXPECT_EQ(advise_frame(profile).value().verdict, Verdict::cpu);

  const FrameAdvice advice = advise_frame(profile, {}, 16).value();
  EXPECT_EQ(advice.verdict, Verdict::offload);
  EXPECT_EQ(advice.gpu_wins_from.crossings, std::vector<double>{7});
  const FramePath& fused = advice.paths.at(0);
  EXPECT_EQ(fused.path, "cl_fused");
  EXPECT_EQ(fused.frame.source, Source::model);
  EXPECT_NEAR(fused.frame.time_us, 3232, 1);
  EXPECT_EQ(fused.most_streams_measured, 1024);
  EXPECT_NEAR(fused.held.streams, 2400, 1);
  EXPECT_EQ(advice.paths.at(1).held.streams, 16);
  EXPECT_EQ(advice.paths.at(2).held.streams, 0);
  const WorkloadAdvice layers = advise_workload(profile, lpcnet_workload(), {}, 16);
  EXPECT_NEAR(advice.paths.at(1).layers_us.value(), layers.cpu.time_us / 100, 1e-6);
  const FrameAdvice beyond = advise_frame(profile, {}, 1024).value();
  for (const FramePath& path : beyond.paths) EXPECT_FALSE(path.layers_us) << path.path;
}

TEST(Sharing, ModesAreJudgedBesideACopy) {
  Results results = plain_results();
  results.unsupported["cl_svm_fine"] = "no fine-grained SVM";
  const auto probe = [&](const char* path, std::int64_t bytes, double large_us) {
    put_case(results, {.operation = Operation::sharing, .path = path, .bytes = 4096}, 20);
    put_case(results, {.operation = Operation::sharing, .path = path, .bytes = bytes}, large_us);
  };
  probe("cl_copy", 1 << 16, 30);
  probe("cl_copy", 1 << 26, 12000);
  probe("cl_host_ptr", 1 << 26, 28);
  probe("cl_alloc_host", 1 << 26, 2500);  // a driver's own pinned copy
  probe("cl_svm_coarse", 1 << 26, 700);   // flushes caches
  probe("cl_host_mem", 1 << 16, 20);      // too small to tell
  std::map<std::string, Sharing> answers;
  for (const SharingEvidence& mode : memory_sharing(fit_profile(results))) {
    answers[mode.path] = mode.answer;
  }
  const std::map<std::string, Sharing> expected = {
      {"cl_copy", Sharing::copied},           {"cl_host_ptr", Sharing::shared},
      {"cl_alloc_host", Sharing::copied},     {"cl_svm_coarse", Sharing::inconclusive},
      {"cl_host_mem", Sharing::inconclusive}, {"cl_svm_fine", Sharing::unsupported}};
  EXPECT_EQ(answers, expected);
}

}  // namespace
}  // namespace breakeven::test
