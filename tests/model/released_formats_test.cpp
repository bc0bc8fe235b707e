// Files that a release wrote must keep opening, whole. Never regenerate those in format_1/: its
// results are 29 cases of an H100 run, and its profile is their fit.
#include <gmock/gmock.h>

#include "breakeven/advice.h"
#include "breakeven/results.h"
#include "model/predict/profile_data.h"
#include "tests/support/program.h"

namespace breakeven::test {
namespace {

TEST(Format1, ResultsAndTheirProfileHoldEveryCase) {
  const Results results = read_results({source_file("tests/model/format_1/results.json")});
  const Profile profile = Profile::load(source_file("tests/model/format_1/profile.json"));
  EXPECT_EQ(results.machine.device, "NVIDIA H100 80GB HBM3");
  EXPECT_EQ(profile.machine().device, results.machine.device);
  EXPECT_EQ(results.measurements.size(), 29);
  for (const Measurement& measurement : results.measurements) {
    EXPECT_EQ(measurement.times_us.size(), 3);
    const Timing* kept = profile.data().timing(measurement.id);
    ASSERT_NE(kept, nullptr) << case_name(measurement.id);
    EXPECT_NEAR(kept->time_us, measurement.median_us(), 1e-3 * kept->time_us);
  }
}

TEST(Format1, AProfileKeepsItsPredictions) {
  const Profile profile = Profile::load(source_file("tests/model/format_1/profile.json"));
  const Advice advice = advise(profile, Shape::dense(1000, 700));
  EXPECT_NEAR(advice.best_cpu.time_us, 28.06, 0.01);
  EXPECT_NEAR(advice.best_offload.value().time_us, 20.16, 0.01);
  EXPECT_NEAR(advice.best_offload.value().high_us, 28.09, 0.01);
}

}  // namespace
}  // namespace breakeven::test
