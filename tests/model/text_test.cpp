// The printed verdict agrees with the figures beside it.
#include <gmock/gmock.h>

#include "model/fit/fit.h"
#include "report/summary.h"
#include "report/verdict_text.h"
#include "tests/model/machines.h"

namespace breakeven::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// On 1152x128 one core takes 8 µs, all cores 2, the persistent kernel 4 and a launch 30.
Results contested_results() {
  Results results = fake_results(discrete_card, {.shapes = 24});
  for (const auto& [path, time_us] :
       {std::pair{"cpu_simd", 8}, {"cpu_threads", 2}, {"cl_persistent", 4}, {"cl_copy", 30}}) {
    put_case(results, matvec_case(path, Shape::dense(1152, 128)), time_us);
  }
  for (const int streams : {1, 64}) {
    const auto put = [&](const char* path, double time_us) {
      put_case(results, {.operation = Operation::lpcnet_frame, .path = path, .streams = streams},
               time_us);
    };
    put("cpu_simd", 500.0 * streams);
    put("cl_fused", 3200);
  }
  return results;
}

std::string summary_of(const Results& results) {
  return run_summary({results, fit_profile(results), {}}, lpcnet_workload());
}

TEST(RunSummary, ShowsEveryTimeThatAVerdictRestsOn) {
  const std::string text = summary_of(contested_results());
  EXPECT_THAT(text, ContainsRegex("8.00 µs cpu_simd +2.00 µs +4.00 µs cl_persistent +30.0 µs +"
                                  "stay on the CPU; one core: offload\n"));
  EXPECT_THAT(text, HasSubstr("Without the persistent kernel, where the best offload is cl_copy"));
  EXPECT_THAT(text, HasSubstr("Verdict for 1 stream, whole frames: stay on the CPU"));
  EXPECT_THAT(text, HasSubstr("offloading pays: from 7 streams."));
}

TEST(RunSummary, SaysThatThePersistentKernelWasNotTried) {
  const std::string text = summary_of(fake_results(discrete_card, {.shapes = 24}));
  EXPECT_THAT(text, HasSubstr("was not tried"));
  EXPECT_THAT(text, Not(HasSubstr("with a launch")));
}

TEST(RunSummary, ACpuDeviceNeverReadsAsAGpu) {
  Results results = contested_results();
  results.machine.device_type = "cpu";
  const std::string text = summary_of(results);
  EXPECT_THAT(text, HasSubstr("OpenCL on this CPU pays: from 7 streams."));
  EXPECT_THAT(text, HasSubstr("Where OpenCL on this CPU pays"));
  EXPECT_THAT(text, Not(ContainsRegex("offloading pays|: offload")));
}

TEST(RunSummary, SaysThatNoOffloadedFrameWasMeasured) {
  Results results = fake_results(discrete_card, {.shapes = 24});
  put_case(results, {.operation = Operation::lpcnet_frame, .path = "cpu_simd", .streams = 1}, 500);
  EXPECT_THAT(summary_of(results), HasSubstr("No offloaded frame was measured."));
}

TEST(CrossoverText, GivesTheRangesThatPay) {
  const Profile profile = fit_profile(fake_results(discrete_card, {.shapes = 0}));
  const auto text = [&](double asked, bool pays, std::vector<double> crossings) {
    const Crossover crossover{.measured = true,
                              .pays_already = pays,
                              .break_even = asked,
                              .crossings = std::move(crossings)};
    return frame_text(profile, {.paths = {{.path = "cl_fused", .points = {{.streams = 1}}}},
                                .gpu_wins_from = crossover});
  };
  EXPECT_THAT(text(10, false, {10, 100, 700}),
              HasSubstr("pays: from 10 streams until 100 streams, and from 700 streams."));
  EXPECT_THAT(text(256, true, {4}), HasSubstr("pays: from 4 streams, so already here."));
  EXPECT_THAT(text(1, false, {4}), HasSubstr("pays: below 4 streams."));
  EXPECT_THAT(text(1, true, {}), HasSubstr("pays: at every value tried, so already here."));
}

}  // namespace
}  // namespace breakeven::test
