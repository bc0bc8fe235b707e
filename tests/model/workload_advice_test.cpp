// The totals of a workload's layers, call by call.
#include <gmock/gmock.h>

#include "model/advise/workload_advice.h"
#include "model/fit/fit.h"
#include "report/words.h"
#include "tests/model/machines.h"

namespace breakeven::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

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

}  // namespace
}  // namespace breakeven::test
