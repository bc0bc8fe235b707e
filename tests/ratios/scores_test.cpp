#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "tests/ratios/generated.h"

namespace breakeven::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The targets, in the order in which they are printed.
enum TargetRow {
  over_lpcnet,
  over_peers,
  large,
  other,
  sparse,
  batches,
  frames,
  over_clblast,
  over_cublas,
  gpu_batches,
  persistent,
  over_split,
  over_threaded_peers,
  both_copy,
  over_best_cublas,
  vnni,
  vnni_other,
  vnni_sparse,
  avx2,
  avx2_other,
  avx2_sparse,
  over_onednn,
  int8_batches,
  over_amx,
  over_threaded_amx,
  sixteen_bits,
  int8_gibibyte,
  int8_over_cublas,
  int8_gpu_batches,
  decoders,
  over_graph,
  recurrent_steps,
  fargan_streams,
  target_rows
};

class RatioScores : public testing::Test {
 protected:
  [[nodiscard]] TargetScore score(int row) const {
    return score_target(speed_targets()[row], run_);
  }

  void set_time(const std::string& path, const Shape& shape, double time_us) {
    const auto found =
        std::ranges::find(run_.measurements, matvec_case(path, shape), &Measurement::id);
    ASSERT_NE(found, run_.measurements.end());
    found->times_us = {time_us};
  }

  void remove(const std::string& path, std::optional<Shape> shape = {}) {
    std::erase_if(run_.measurements, [&](const Measurement& measurement) {
      return measurement.id.path == path && (!shape || measurement.id.shape == shape);
    });
  }

  Results run_ = generated_run();
  const Shape wide_ = Shape::dense(48, 512);
};

TEST_F(RatioScores, EachRowComparesTheRightPaths) {
  const std::vector<std::pair<double, std::size_t>> expected = {
      {2, 7},    {0.8, 7},  {0.8, 2},   {0.8, 10}, {0.5, 1},   {0.8, 21},  {2, 2},
      {0.5, 7},  {0.4, 7},  {0.4, 22},  {4, 7},    {5, 1},     {0.5, 12},  {2.0 / 3, 7},
      {0.8, 7},  {4, 17},   {4, 10},    {4, 2},    {1.25, 17}, {1.25, 10}, {1.25, 2},
      {0.8, 17}, {0.5, 51}, {0.8, 51},  {0.5, 9},  {0.5, 2},   {0.25, 1},  {0.8, 7},
      {0.8, 21}, {0.16, 3}, {0.16, 12}, {0.16, 1}, {40, 1}};
  ASSERT_EQ(speed_targets().size(), expected.size());
  for (int row = 0; row < target_rows; ++row) {
    SCOPED_TRACE(row);
    EXPECT_NEAR(score(row).mean, expected[row].first, 1e-9);
    EXPECT_NEAR(score(row).worst, expected[row].first, 1e-9);
    EXPECT_EQ(score(row).comparisons.size(), expected[row].second);
    EXPECT_EQ(score(row).standing, Standing::met);
    EXPECT_THAT(score(row).gaps, ElementsAre());
  }
  EXPECT_EQ(score(over_clblast).comparisons[0].ours.path, "cl_pinned");
  EXPECT_EQ(score(over_cublas).comparisons[0].ours.path, "cl_host_mem");
  EXPECT_EQ(score(decoders).comparisons[0].ours.path, "cl_cooperative");
}

TEST_F(RatioScores, EachLimitIsMetAtItsValueAndMissedJustBeyond) {
  struct Edge {
    TargetRow row;
    std::string rival;
    double rival_us;  ///< the least that meets the target
  };
  const std::vector<Edge> edges = {{over_lpcnet, "cpu_lpcnet", 2 * 1.5},
                                   {over_peers, "cpu_eigen", 2},
                                   {large, "cpu_eigen", 2 / 1.05},
                                   {other, "cpu_openblas", 2 / 1.08},
                                   {sparse, "cpu_lpcnet", 2 / 0.85},
                                   {batches, "cpu_libxsmm", 2 / 1.1},
                                   {frames, "cpu_lpcnet", 2 * 1.3},
                                   {over_clblast, "cl_clblast", 20 / 0.8},
                                   {over_cublas, "cuda_cublas", 12 / 0.8},
                                   {gpu_batches, "cuda_cublas", 12 / 1.15},
                                   {decoders, "cuda_graph", 20 / 0.5},
                                   {over_graph, "cuda_graph", 20 / 0.6},
                                   {recurrent_steps, "cuda_graph", 20 / 0.2},
                                   {over_split, "cpu_split", 5 * 2.5},
                                   {over_threaded_peers, "cpu_openblas_threads", 5 / 0.9},
                                   {over_amx, "cpu_onednn_amx", 2 / 0.95},
                                   {over_threaded_amx, "cpu_onednn_threads", 5 / 0.95},
                                   {vnni, "cpu_lpcnet", 1.7},
                                   {vnni_sparse, "cpu_lpcnet", 1.25},
                                   {avx2, "cpu_lpcnet", 3.2 * 1.05},
                                   {avx2_sparse, "cpu_lpcnet", 3.2},
                                   {over_onednn, "cpu_onednn", 2},
                                   {int8_batches, "cpu_onednn", 2 / 1.15},
                                   {int8_over_cublas, "cuda_cublas_mapped", 12 / 0.9},
                                   {int8_gpu_batches, "cuda_cublas", 12 / 1.15}};
  for (const Edge& edge : edges) {
    for (const double factor : {1.0, 0.999}) {
      run_ = generated_run();
      for (Measurement& measurement : run_.measurements) {
        if (measurement.id.path != edge.rival) continue;
        measurement.times_us = {edge.rival_us * factor * bytes_share(measurement.id)};
      }
      EXPECT_EQ(score(edge.row).standing, factor == 1 ? Standing::met : Standing::missed)
          << edge.row;
    }
  }
}

TEST_F(RatioScores, OneSlowShapeMissesATargetWhoseMeanIsMet) {
  set_time("cpu_openblas", wide_, 2 / 1.09);
  EXPECT_NEAR(score(over_peers).mean, std::pow(std::pow(0.8, 6) * 1.09, 1.0 / 7), 1e-9);
  EXPECT_NEAR(score(over_peers).worst, 1.09, 1e-9);
  EXPECT_EQ(score(over_peers).standing, Standing::missed);

  set_time("cpu_lpcnet", wide_, 2 / 1.04);
  EXPECT_EQ(score(over_lpcnet).standing, Standing::met);
  set_time("cpu_lpcnet", wide_, 2 / 1.06);
  EXPECT_NEAR(score(over_lpcnet).worst, 1 / 1.06, 1e-9);
  EXPECT_EQ(score(over_lpcnet).standing, Standing::missed);

  set_time("cl_persistent", wide_, 6.01);
  EXPECT_EQ(score(persistent).standing, Standing::missed);
}

TEST_F(RatioScores, RealTimeIsJudgedByThePeriodsThatAreLate) {
  for (Measurement& measurement : run_.measurements) measurement.counters["p99_us"] = 10'001;
  EXPECT_EQ(score(fargan_streams).standing, Standing::missed);
  EXPECT_TRUE(needs_p99(speed_targets()[fargan_streams].comparisons[0].ours[1]));
}

TEST_F(RatioScores, OnlyLikeIsComparedWithLike) {
  Case paced = matvec_case("cl_pinned", wide_);
  paced.pace_us = 100;
  for (const Case& id : {matvec_case("cl_host_ptr", wide_, Weights::once, Io::in_place),
                         matvec_case("cl_copy", wide_, Weights::each_call), paced}) {
    run_.measurements.push_back({id, {0.1}});
  }
  EXPECT_NEAR(score(over_clblast).mean, 0.5, 1e-9);
}

TEST_F(RatioScores, AMissingShapeIsNeverMet) {
  remove("cpu_simd", wide_);
  EXPECT_EQ(score(over_peers).standing, Standing::incomplete);
  EXPECT_THAT(score(over_peers).gaps, ElementsAre("no cpu_simd on 48x512"));
  set_time("cpu_simd", Shape::dense(48, 16), 3);
  EXPECT_EQ(score(over_peers).standing, Standing::missed);
}

TEST_F(RatioScores, ARivalThatFailsOnAShapeDoesNotTurnAMissIntoAWin) {
  set_time("cpu_eigen", wide_, 1);
  EXPECT_EQ(score(over_peers).standing, Standing::missed);
  remove("cpu_eigen", wide_);
  EXPECT_EQ(score(over_peers).standing, Standing::incomplete);
}

TEST_F(RatioScores, CublasIsNotAtItsBestWithCopiesAlone) {
  remove("cuda_cublas_mapped");
  EXPECT_EQ(score(over_cublas).standing, Standing::met);
  EXPECT_EQ(score(over_best_cublas).standing, Standing::incomplete);
}

TEST_F(RatioScores, AMissingRivalIsNamedWithItsReason) {
  remove("cpu_libxsmm");
  remove("cuda_cublas");
  remove("cl_persistent");
  run_.unsupported = {{"cuda_cublas", "no CUDA driver"}};
  EXPECT_NEAR(score(over_peers).mean, 2.0 / 3, 1e-9);
  EXPECT_THAT(score(over_peers).gaps, ElementsAre("no cpu_libxsmm in this run"));
  EXPECT_EQ(score(over_cublas).standing, Standing::not_measured);
  EXPECT_THAT(score(over_cublas).gaps, ElementsAre("no cuda_cublas: no CUDA driver"));
  EXPECT_THAT(score(persistent).gaps, ElementsAre(HasSubstr("--persistent")));
}

TEST_F(RatioScores, ACpuDeviceMeetsNoGpuTarget) {
  run_.machine.device_type = "cpu";
  for (int row = 0; row < target_rows; ++row) {
    const bool on_cpu = row < over_clblast || row == over_split || row == over_threaded_peers ||
                        (row >= vnni && row <= sixteen_bits);
    EXPECT_EQ(score(row).standing, on_cpu ? Standing::met : Standing::not_measured);
  }
  EXPECT_THAT(ratios_text(run_), HasSubstr("the OpenCL device is a CPU"));
  EXPECT_THAT(ratios_text(run_), testing::Not(HasSubstr("GB/s")));
}

TEST_F(RatioScores, FloorsStandBesideTheirCases) {
  EXPECT_DOUBLE_EQ(score(large).comparisons[0].floor->time_us, 1024 * 1024 / 1e6);
  EXPECT_DOUBLE_EQ(score(over_cublas).comparisons[0].floor->time_us, 12.5);
  EXPECT_DOUBLE_EQ(score(persistent).comparisons[0].floor->time_us, 2);
  EXPECT_THAT(ratios_text(run_), HasSubstr("4000 GB/s"));
}

TEST(RatioCases, LeaveOutWhatCannotBeCompared) {
  const auto any = [](const Case&) { return true; };
  const std::vector<Case> all = ratio_cases(any, true);
  EXPECT_EQ(std::set(all.begin(), all.end()).size(), all.size());
  for (const Case& id : ratio_cases(any, false)) EXPECT_FALSE(is_offload(id.path));

  const auto gibibyte_cases = [](const std::vector<Case>& cases) {
    return std::ranges::count(cases, Shape::dense(16384, 16384), &Case::shape);
  };
  EXPECT_EQ(gibibyte_cases(all), 3);
  const auto float32_without_cublas = [](const Case& id) {
    return id.path != "cuda_cublas" && (!id.shape || id.shape->is_float32());
  };
  EXPECT_EQ(gibibyte_cases(ratio_cases(float32_without_cublas, true)), 0);
}

}  // namespace
}  // namespace breakeven::test
