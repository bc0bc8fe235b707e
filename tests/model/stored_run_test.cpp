// The model against a real GPU's results.
#include <gmock/gmock.h>

#include "breakeven/advice.h"
#include "cases/lpcnet.h"
#include "model/advise/explain.h"
#include "model/advise/sharing.h"
#include "model/advise/streams.h"
#include "model/advise/workload_advice.h"
#include "model/fit/fit.h"
#include "model/fit/validate.h"
#include "report/words.h"
#include "tests/support/program.h"

namespace breakeven::test {
namespace {

const Results& stored_run() {
  static const Results results = read_results({source_file("results/h200/results.json")});
  return results;
}

TEST(StoredGpuRun, HeldOutShapesArePredicted) {
  const Validation validation = validate(stored_run());
  EXPECT_GT(validation.all.cases, 1000);
  EXPECT_LE(validation.all.median_error, 0.10);
  EXPECT_LE(validation.all.p90_error, 0.25);
  EXPECT_LE(validation.regret, 0.02);
  EXPECT_GE(validation.all.coverage, 0.80);
  EXPECT_LE(validation.all.coverage, 0.97);
}

TEST(StoredGpuRun, HostPointersAreCopiedAndHostMemoryIsShared) {
  std::map<std::string, Sharing> answers;
  for (const SharingEvidence& mode : memory_sharing(fit_profile(stored_run()))) {
    answers[mode.path] = mode.answer;
  }
  EXPECT_EQ(answers.at("cl_host_ptr"), Sharing::copied);
  EXPECT_EQ(answers.at("cl_host_mem"), Sharing::shared);
  EXPECT_EQ(answers.at("cl_svm_fine"), Sharing::unsupported);
}

TEST(StoredGpuRun, OneKernelIsNotFasterUnderItsOtherName) {
  const Advice advice = advise(fit_profile(stored_run()), Shape::dense(309, 309), {.cores = 1});
  const auto simd = std::find_if(advice.paths.begin(), advice.paths.end(),
                                 [](const PathTime& time) { return time.path == "cpu_simd"; });
  ASSERT_NE(simd, advice.paths.end());
  EXPECT_GE(advice.best_cpu.time_us, simd->low_us);
}

TEST(StoredGpuRun, ASparseOffloadPaysForItsVectors) {
  const Profile profile = fit_profile(stored_run());
  const Shape shape = Shape::sparse(320, 4210, 0.5).with_batch(100);
  const Usage usage{.in_place = true, .paths = {"cpu_simd", "cl_host_mem"}};
  // Its input is 1.68 MB, and this path moves dense vectors at under 15 GB/s.
  EXPECT_GT(advise(profile, shape, usage).best_offload.value().time_us, 1.68e6 / 15e3);
}

TEST(StoredGpuRun, ColumnsThatOverlapGetNoConfidentVerdict) {
  const Profile profile = fit_profile(stored_run());
  const Shape shape = Shape::dense(4096, 4096, 1);
  const Advice advice = advise(profile, shape);
  EXPECT_THAT(findings_text(shape_findings(profile, shape, {}, advice)),
              testing::Contains(testing::StartsWith("Columns that overlap")));
  EXPECT_EQ(advice.verdict, Verdict::too_close);
  // Its 16 cores do under a million multiply-adds a microsecond.
  EXPECT_GT(advice.best_cpu.low_us, 4096 * 4096 / 1e6);
}

TEST(StoredGpuRun, TheLowerBoundIsNoHigherThanThatOfAnyOnePath) {
  const Profile profile = fit_profile(stored_run());
  for (const int streams : {1, 12, 16, 256}) {
    const auto bound_us = [&](const Usage& usage) {
      return advise_workload(profile, lpcnet_workload(), usage, streams).one_trip_bound_us.value();
    };
    for (const char* path : {"cl_persistent", "cl_host_mem", "cl_copy"}) {
      EXPECT_LE(bound_us({}), bound_us({.paths = {"cpu_simd", path}})) << streams << ' ' << path;
    }
  }
}

TEST(StoredGpuRun, ReuseIsNotMeasuredWhereOnlyThePersistentKernelWins) {
  const Profile profile = fit_profile(stored_run());
  const Shape shape = Shape::dense(512, 512);
  const Usage usage{.reuse = 100, .cores = 1};
  EXPECT_FALSE(find_crossovers(profile, shape, usage).reuse.measured);
  EXPECT_THAT(findings_text(shape_findings(profile, shape, usage, advise(profile, shape, usage))),
              testing::Contains(testing::StartsWith("Without --reuse the persistent kernel")));
}

TEST(StoredGpuRun, ABatchThatOnlyAllCoresWinSaysWhatAnOlderFileLeavesOut) {
  Results older = stored_run();
  older.traits.clear();
  const Profile profile = fit_profile(older);
  const auto warns = testing::Contains(testing::HasSubstr("No single core beats the offload"));
  const auto notes = [&](const Shape& shape, const Usage& usage = {}) {
    return findings_text(shape_findings(profile, shape, usage, advise(profile, shape, usage)));
  };
  const Shape batch = Shape::dense(1152, 128).with_batch(16);
  EXPECT_THAT(notes(batch), warns);
  EXPECT_THAT(notes(batch, {.cores = 1}), testing::Not(warns));
  EXPECT_THAT(notes(batch.with_batch(1)), testing::Not(warns));
  EXPECT_THAT(notes(Shape::dense(48, 16).with_batch(256)), testing::Not(warns));
  EXPECT_THAT(findings_text(advise_workload(profile, lpcnet_workload(), {}, 16).findings), warns);
}

TEST(StoredGpuRun, LeavingOutThePersistentKernelKeepsTheFusedFrame) {
  const Profile profile = fit_profile(stored_run());
  EXPECT_EQ(advise_frame(profile, launches_only(profile, {}), 256).value().best, "cl_fused");
}

TEST(StoredGpuRun, ItsProfileOpensAndAnswersFromTheMeasurements) {
  const Profile profile = Profile::load(source_file("results/h200/profile.json"));
  int compared = 0;
  for (const Shape& shape : lpcnet_shapes()) {
    for (const PathTime& time : advise(profile, shape).paths) {
      for (const Measurement& measurement : stored_run().measurements) {
        if (measurement.id != matvec_case(std::string(time.path), shape)) continue;
        EXPECT_NEAR(time.time_us, measurement.median_us(), 1e-3 * time.time_us);
        ++compared;
      }
    }
  }
  EXPECT_GT(compared, 100);
}

}  // namespace
}  // namespace breakeven::test
