// The answer for a workload: its rates, its transfers, and LPCNet's whole frame.
#include <gmock/gmock.h>

#include "cases/workload.h"
#include "model/advise/capacity.h"
#include "model/fit/fit.h"
#include "report/overview.h"
#include "tests/model/frozen_runs.h"
#include "tests/model/machines.h"
#include "workloads/built_in.h"
#include "workloads/files/csv_workload.h"

namespace breakeven::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

Workload with_rates(const std::string& rows) {
  return parse_workload("rows,cols,calls_per_second\n" + rows, "w.csv");
}

TEST(WorkloadAnswer, ASlowLayerDoesNotLengthenThePeriod) {
  const auto held = [](const std::string& rows) {
    return advise(frozen_profile("h200"), with_rates(rows)).capacity(true)->streams;
  };
  const std::string fast = "1024,1024,1000\n1024,1024,1000\n";
  EXPECT_LE(held(fast + "8,8,1\n"), held(fast));
  EXPECT_THAT(advise(card_profile(), with_rates(fast + "8,8,1\n")).assumed,
              Contains(HasSubstr("--period")));
}

TEST(WorkloadAnswer, NoCallIsRoundedAway) {
  const auto second_us = [](const std::string& rate) {
    const Workload workload = with_period(with_rates("8,8,100\n1024,1024," + rate + "\n"), 10000);
    return 100 * advise(card_profile(), workload).best_cpu.time_us;
  };
  EXPECT_NEAR(second_us("149") / second_us("100"), 1.49, 0.01);
}

TEST(WorkloadAnswer, DeclaredBytesCostTheGpuAlone) {
  const auto answer = [](int bytes) {
    const std::string text = "rows,cols,download_bytes\n512,512,\n512,512," + std::to_string(bytes);
    return advise(frozen_profile("h200"), parse_workload(text, "w.csv"),
                  {.paths = {"cpu_simd", "cl_chain"}}, 100);
  };
  EXPECT_EQ(answer(1000000).best_cpu.time_us, answer(4).best_cpu.time_us);
  // 100 MB, over a bus of at most 64 GB/s.
  EXPECT_GT(answer(1000000).best_offload.value().time_us - answer(4).best_offload.value().time_us,
            1e8 / 64e3);
}

TEST(WorkloadAnswer, TimesOfAnOlderNetworkAreNotTheCorrectedOnes) {
  const Profile& profile = frozen_profile("h200");
  const auto timed = std::ranges::find(profile.data().cases, "fargan",
                                       [](const auto& item) { return item.first.network.name; });
  ASSERT_NE(timed, profile.data().cases.end());
  EXPECT_EQ(advise(profile, *timed->first.network.workload).best_cpu.source, Source::measured);
  const Workload& corrected = quantised_workloads().front();
  EXPECT_EQ(corrected.download_bytes(), 640);
  for (const PathTime& time : advise(profile, corrected).paths)
    EXPECT_NE(time.source, Source::measured) << time.path;
}

TEST(WorkloadAnswer, AFrameGivesTheCapacitiesAndTheCrossing) {
  Results results = card_results();
  const auto put = [&](const char* path, int streams, double time_us) {
    put_case(results, {.operation = Operation::lpcnet_frame, .path = path, .streams = streams},
             time_us, {{"p99_us", 1.25 * time_us}});
  };
  for (const int streams : {1, 4, 16, 64}) put("cpu_simd", streams, 500.0 * streams);
  for (const int streams : {1, 16}) put("cl_copy", streams, 12000 + 100.0 * streams);
  for (const int streams : {1, 64, 1024, 4096}) put("cl_fused", streams, 3200 + 2.0 * streams);
  const Profile profile = fit_profile(results);
  EXPECT_EQ(advise(profile, lpcnet_workload()).verdict, Verdict::cpu);

  const Overview overview(profile, {.streams = 16});
  const Answer& answer = overview.answer;
  EXPECT_EQ(answer.verdict, Verdict::offload);
  EXPECT_EQ(answer.crossings.size(), 1);
  EXPECT_EQ(answer.break_even.value().at, 7);
  EXPECT_EQ(
      advise(profile, lpcnet_workload(), {}, static_cast<int>(answer.break_even->low)).verdict,
      Verdict::cpu);
  EXPECT_EQ(
      advise(profile, lpcnet_workload(), {}, static_cast<int>(answer.break_even->high)).verdict,
      Verdict::offload);
  EXPECT_EQ(answer.best.path, "cl_fused");
  EXPECT_EQ(answer.best.source, Source::model);
  EXPECT_NEAR(answer.best.time_us, 3232, 1);
  EXPECT_EQ(most_streams_measured(*overview.model.measured("cl_fused"), 10000), 1024);
  EXPECT_NEAR(answer.capacity(true)->streams, 2400, 1);
  EXPECT_EQ(answer.capacity(false)->streams, 16);
  EXPECT_EQ(answer.capacities.at(2).streams, 0);
}

TEST(WorkloadAnswer, ALayerHasTheTimesOfItsOwnPace) {
  Results results = plain_results();
  for (const auto& [path, time_us] : {std::pair{"cpu_simd", 65}, {"cl_copy", 40}}) {
    Case id = matvec_case(path, condition);
    id.pace_us = 10000;
    put_case(results, id, time_us);
  }
  const Overview overview(fit_profile(results), {});
  EXPECT_EQ(overview.paced(condition, 1).value().cpu.time_us, 65);
  EXPECT_EQ(overview.paced(condition, 1.5).value().offload.time_us, 40);
  EXPECT_FALSE(overview.paced(condition, 160));
}

TEST(WorkloadAnswer, SaysWhatWasTimedOnOtherCoresThanThoseAskedFor) {
  Results results = plain_results();
  put_case(results, matvec_case("cpu_threads", condition), 2);
  const auto assumed = [profile = fit_profile(results)](int cores) {
    return advise(profile, {.steps = {{"a", condition}}}, {.cores = cores}).assumed;
  };
  const auto is_estimate = Contains(HasSubstr("the times on 2 cores are estimated"));
  EXPECT_THAT(assumed(2), is_estimate);
  EXPECT_THAT(assumed(0), Not(is_estimate));
}

// On the path, or 0 where it has no time.
double path_us(const char* steps, const std::string& path, int streams, const Usage& usage = {}) {
  const Answer answer = advise(frozen_profile("h200_3"), parse_steps(steps), usage, streams);
  const auto found = std::ranges::find(answer.paths, path, &PathTime::path);
  return found != answer.paths.end() ? found->time_us : 0;
}

TEST(WorkloadAnswer, OnlyLayersWithFewVectorsShareALaunch) {
  EXPECT_LT(path_us("50*500x500", "cl_cooperative", 1), path_us("50*500x500", "cl_chain", 1) / 2);
  EXPECT_GT(path_us("50*500x500", "cl_cooperative", 16), 0);
  EXPECT_EQ(path_us("50*500x500", "cl_cooperative", 17), 0);
  EXPECT_EQ(path_us("50*500x500#16", "cl_cooperative", 1),
            path_us("50*500x500", "cl_cooperative", 16));
  EXPECT_EQ(path_us("20*2000x2000#256 8x8", "cl_cooperative", 1), 0);
}

TEST(WorkloadAnswer, OneCoreTakesLongerToCopyLargeVectorsToTheDevice) {
  const auto slowdown = [](int streams) {
    return path_us("4000x64", "cl_chain", streams, {.cores = 1}) /
           path_us("4000x64", "cl_chain", streams);
  };
  EXPECT_EQ(slowdown(64), 1);
  EXPECT_GT(slowdown(4096), 1.2);
}

}  // namespace
}  // namespace breakeven::test
