// Files that a release wrote must keep opening, whole. Never regenerate those in format_1/,
// format_2/ and format_3/: each has results, whole runs or a few of their cases, and the profile
// that its release fitted to them.
#include <gmock/gmock.h>

#include "breakeven/advice.h"
#include "breakeven/results.h"
#include "cases/workload.h"
#include "model/predict/profile_data.h"
#include "tests/model/frozen_runs.h"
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

void expect_every_case(const std::string& folder, std::size_t cases) {
  const Results results = read_results({folder + "/results.json"});
  const Profile profile = Profile::load(folder + "/profile.json");
  EXPECT_EQ(results.measurements.size(), cases);
  for (const Measurement& measurement : results.measurements) {
    const auto kept = profile.data().cases.find(measurement.id);
    ASSERT_NE(kept, profile.data().cases.end()) << case_name(measurement.id);
    EXPECT_NEAR(kept->second.time_us, measurement.median_us(), 1e-3 * kept->second.time_us);
    if (measurement.id.operation != Operation::network) continue;
    EXPECT_EQ(steps_text(*kept->first.network.workload),
              steps_text(*measurement.id.network.workload));
  }
}

TEST(Format2, ResultsAndTheirProfileHoldEveryCase) {
  const Profile profile = Profile::load(source_file("tests/model/format_2/profile.json"));
  EXPECT_EQ(profile.machine().cores, 16);
  EXPECT_GT(profile.machine().device_memory_bytes, 80e9);
  EXPECT_TRUE(profile.data().stored_traits.contains("cl_chain"));
  expect_every_case(source_file("tests/model/format_2"), 39);
  expect_every_case(source_file("tests/model/format_2/dtypes"), 33);
  expect_every_case(frozen_folder("h200"), 3757);
  expect_every_case(frozen_folder("pocl"), 2969);
}

TEST(Format2, EachWeightFormatKeepsItsPredictions) {
  const Profile profile = Profile::load(source_file("tests/model/format_2/dtypes/profile.json"));
  for (const auto& [name, time_us] :
       {std::pair{"float32", 125.75}, {"float16", 27.50}, {"bfloat16", 25.79}, {"int8", 7.85}}) {
    const Shape shape = Shape::dense(1000, 700).with_format(weight_format(name));
    EXPECT_NEAR(advise(profile, shape).best_cpu.time_us, time_us, 0.01) << name;
  }
}

TEST(Format2, AProfileKeepsItsPredictions) {
  const Profile profile = Profile::load(source_file("tests/model/format_2/profile.json"));
  const Shape shape = Shape::dense(1000, 700);
  // It is refitted from its medians, which moves a prediction by under 1%.
  EXPECT_NEAR(advise(profile, shape).best_cpu.time_us, 12.35, 0.12);
  EXPECT_NEAR(advise(profile, shape, {.working_set = 16 << 20}).best_cpu.time_us, 25.84, 0.25);
}

TEST(Format3, ARunHoldsEveryCaseAndKeepsItsPredictions) {
  expect_every_case(frozen_folder("h200_3"), 3449);
  const Profile& profile = frozen_profile("h200_3");
  EXPECT_NEAR(advise(profile, Shape::dense(1000, 700)).best_cpu.time_us, 7.64, 0.08);
  EXPECT_TRUE(profile.data().traits("cl_cooperative").cooperative);
  EXPECT_TRUE(profile.data().networks.contains({"cl_cooperative", &float32_format()}));
}

}  // namespace
}  // namespace breakeven::test
