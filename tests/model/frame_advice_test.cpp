// The answer for LPCNet's whole frame.
#include <gmock/gmock.h>

#include "model/advise/streams.h"
#include "model/advise/workload_advice.h"
#include "model/fit/fit.h"
#include "tests/model/machines.h"

namespace breakeven::test {
namespace {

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

}  // namespace
}  // namespace breakeven::test
