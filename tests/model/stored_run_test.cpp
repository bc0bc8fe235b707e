// The model against a real GPU's results.
#include <gmock/gmock.h>

#include "breakeven/advice.h"
#include "cases/lpcnet.h"
#include "model/advise/crossovers.h"
#include "model/advise/explain.h"
#include "model/advise/sharing.h"
#include "model/fit/fit.h"
#include "model/fit/validate.h"
#include "tests/model/frozen_runs.h"

namespace breakeven::test {
namespace {

const Results& stored_run() {
  static const Results results = read_results({frozen_folder("h200") + "/results.json"});
  return results;
}

const Profile& refitted_run() {
  static const Profile profile = fit_profile(stored_run());
  return profile;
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
  for (const SharingEvidence& mode : memory_sharing(refitted_run())) {
    answers[mode.path] = mode.answer;
  }
  EXPECT_EQ(answers.at("cl_host_ptr"), Sharing::copied);
  EXPECT_EQ(answers.at("cl_host_mem"), Sharing::shared);
  EXPECT_EQ(answers.at("cl_svm_fine"), Sharing::unsupported);
}

TEST(StoredGpuRun, OneKernelIsNotFasterUnderItsOtherName) {
  const Advice advice = advise(refitted_run(), Shape::dense(309, 309), {.cores = 1});
  const auto simd = std::find_if(advice.paths.begin(), advice.paths.end(),
                                 [](const PathTime& time) { return time.path == "cpu_simd"; });
  ASSERT_NE(simd, advice.paths.end());
  EXPECT_GE(advice.best_cpu.time_us, simd->low_us);
}

TEST(StoredGpuRun, ASparseOffloadPaysForItsVectors) {
  const Profile& profile = refitted_run();
  const Shape shape = Shape::sparse(320, 4210, 0.5).with_batch(100);
  const Usage usage{.in_place = true, .paths = {"cpu_simd", "cl_host_mem"}};
  // Its input is 1.68 MB, and this path moves dense vectors at under 15 GB/s.
  EXPECT_GT(advise(profile, shape, usage).best_offload.value().time_us, 1.68e6 / 15e3);
}

TEST(StoredGpuRun, ColumnsThatOverlapGetNoConfidentVerdict) {
  const Profile& profile = refitted_run();
  const Shape shape = Shape::dense(4096, 4096, 1);
  const Answer advice = shape_answer(profile, shape, {});
  EXPECT_THAT(advice.assumed, testing::Contains(testing::StartsWith("Columns that overlap")));
  EXPECT_EQ(advice.verdict, Verdict::too_close);
  // Its 16 cores do under a million multiply-adds a microsecond.
  EXPECT_GT(advice.best_cpu.low_us, 4096 * 4096 / 1e6);
}

TEST(StoredGpuRun, ASingleRowIsNotGivenToLpcnetsLoop) {
  // That loop works on 16 rows at a time, and was measured at several times our time here.
  EXPECT_NE(advise(refitted_run(), Shape::dense(1, 1400)).best.path, "cpu_lpcnet");
}

TEST(StoredGpuRun, ReuseIsNotMeasuredWhereOnlyThePersistentKernelWins) {
  const Profile& profile = refitted_run();
  const Shape shape = Shape::dense(512, 512);
  const Usage usage{.reuse = 100, .cores = 1};
  EXPECT_FALSE(find_crossovers(profile, shape, usage).reuse.was_searched());
}

TEST(StoredGpuRun, ABatchThatOnlyAllCoresWinSaysWhatAnOlderFileLeavesOut) {
  Results older = stored_run();
  older.traits.clear();
  const Profile profile = fit_profile(older);
  const auto warns = testing::Contains(testing::HasSubstr("with the vectors in their caches"));
  const Shape batch = Shape::dense(1152, 128).with_batch(16);
  EXPECT_THAT(shape_answer(profile, batch, {}).assumed, warns);
  EXPECT_THAT(shape_answer(profile, batch, {.cores = 1}).assumed, testing::Not(warns));
  EXPECT_THAT(shape_answer(refitted_run(), batch, {}).assumed, testing::Not(warns));
  EXPECT_THAT(advise(profile, lpcnet_workload(), {}, 16).assumed, warns);
}

TEST(StoredGpuRun, LeavingOutThePersistentKernelKeepsTheFusedFrame) {
  const Profile& profile = refitted_run();
  EXPECT_EQ(advise(profile, lpcnet_workload(), launches_only(profile, {}), 256).best.path,
            "cl_fused");
}

TEST(StoredGpuRun, ItsProfileOpensAndAnswersFromTheMeasurements) {
  const Profile& profile = frozen_profile("h200");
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
