// The parts that plan a run and watch over it.
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "bench/schedule/run_folder.h"
#include "bench/schedule/schedule.h"
#include "bench/suite/footprint.h"
#include "bench/suite/grid.h"
#include "bench/supervise/costs.h"
#include "bench/supervise/results_log.h"
#include "bench/supervise/slices.h"
#include "bench/supervise/worker.h"
#include "breakeven/error.h"
#include "kernels/peers/peers.h"
#include "model/io/results.h"
#include "model/predict/selector.h"
#include "support/process/forked.h"
#include "tests/support/program.h"

namespace breakeven::test {
namespace {

TEST(Prebuild, SetsUpEveryCaseThatCanRunUnlessCalledOff) {
  Cases cases = {matvec_case("cl_copy", Shape::dense(8, 8))};
  for (int rows = 1; rows <= 5; ++rows)
    cases.push_back(matvec_case("cpu_simd", Shape::dense(rows, 8)));
  EXPECT_EQ(prebuild(cases, "none", false, 3, [] { return false; }), 5);
  EXPECT_EQ(prebuild(cases, "none", false, 3, [] { return true; }), 0);
  EXPECT_EQ(prebuild(cases, "no such device", false, 2, [] { return false; }), 0);
}

TEST(Catalog, NoPeerTurnsOnOpenMpBinding) {
  for (const CatalogEntry& entry : catalog_with_peers()) path_skip_reason(entry, nullptr);
  const bool was_given = contents("/proc/self/environ").find("OMP_PROC_BIND=") != std::string::npos;
  EXPECT_EQ(std::getenv("OMP_PROC_BIND") != nullptr, was_given);
}

TEST(Catalog, TheModelKnowsWhichPathsRefuseOverlappingColumns) {
  const DeviceInfo roomy{.global_memory_bytes = 1 << 30, .max_allocation_bytes = 1 << 30};
  for (const CatalogEntry& entry : catalog_with_peers()) {
    if (entry.operation != Operation::dense) continue;
    const auto skip_reason = [&](int stride) {
      return case_skip_reason(entry, matvec_case(entry.path, Shape::dense(64, 64, stride)), &roomy);
    };
    EXPECT_EQ(skip_reason(16) == skip_reason(64), !entry.traits().blas) << entry.path;
  }
}

TEST(Grid, EveryLayerHasEveryKindOfShapeAndNoneTwice) {
  std::set<Shape> seen;
  for (int layer = 0; layer < grid_layers; ++layer) {
    std::set<std::string> kinds;
    for (const Shape& shape : grid_shapes(layer)) {
      EXPECT_TRUE(seen.insert(shape).second) << shape.text();
      if (shape.rows() == shape.cols()) kinds.insert("square");
      if (shape.rows() >= 8 * shape.cols()) kinds.insert("tall");
      if (shape.cols() >= 8 * shape.rows()) kinds.insert("wide");
      if (shape.is_sparse()) kinds.insert("sparse");
      if (shape.batch() > 1) kinds.insert(shape.is_sparse() ? "sparse batch" : "batch");
    }
    EXPECT_EQ(kinds.size(), 6U) << layer;
  }
}

TEST(MemoryGroups, KeepAShapesCasesTogetherUnlessTheyCannotFit) {
  Cases cases;
  for (const int side : {16, 32, 3000, 3001, 8192}) {
    for (int path = 0; path < 20; ++path) {
      cases.push_back(matvec_case("cl_" + std::to_string(path), Shape::dense(side, side)));
    }
  }
  const std::vector<std::size_t> groups = memory_groups(cases);
  std::span<const Case> rest = cases;
  for (const std::size_t count : groups) {
    ASSERT_LE(count, rest.size());
    double bytes = 0;
    for (const Case& id : rest.first(count))
      bytes += 4.0 * static_cast<double>(id.shape->weight_floats());
    EXPECT_LE(bytes, 1 << 30);
    rest = rest.subspan(count);
  }
  EXPECT_TRUE(rest.empty());
  EXPECT_EQ(groups.at(0), 60U);
  EXPECT_EQ(groups.at(1), 20U);
}

TEST(Costs, ScaleFromTheNearestCaseOfTheSamePathAndIgnoreACompile) {
  const auto square = [](const char* path, int side) {
    return matvec_case(path, Shape::dense(side, side));
  };
  CostModel costs;
  costs.learn(square("cl_copy", 16), 20e-6, 13);
  costs.learn(square("cl_copy", 1024), 100e-6, 0.01);
  costs.learn(square("cpu_simd", 2048), 1, 5);
  EXPECT_NEAR(costs.call_seconds(square("cl_copy", 2048)), 400e-6, 1e-9);
  EXPECT_LT(costs.set_up_seconds(square("cl_copy", 32)), 0.02);
}

TEST(Costs, TheCostliestAreLeftOutFirst) {
  EXPECT_EQ(affordable_cost({50, 1, 3, 1, 9}, 10), 9);
  EXPECT_EQ(affordable_cost({1, 2}, 10), HUGE_VAL);
}

TEST(Slices, JoinToTheMeanOfTheirCallsWithoutAnInterruptedOne) {
  const Repetition joined =
      joined_slices({{.calls = 30, .real_us = 10},
                     {.calls = 10, .real_us = 18},
                     {.calls = 30, .real_us = 100, .counters = {{"flops", 6}, {"p99_us", 900}}}});
  EXPECT_EQ(joined.calls, 40);
  EXPECT_DOUBLE_EQ(joined.real_us, 12);
  EXPECT_DOUBLE_EQ(joined.counters.at("flops"), 50);
  EXPECT_EQ(joined.counters.at("p99_us"), 900);
}

TEST(Slices, EachCaseGetsItsOwnNumberAndOneInTheFirstRound) {
  for (int own = 1; own <= 7; ++own) {
    int taken = 0;
    for (int round = 0; round < 7; ++round) taken += has_slice_in(round, 7, own) ? 1 : 0;
    EXPECT_EQ(taken, own);
    EXPECT_TRUE(has_slice_in(0, 7, own));
  }
}

TEST(Slices, OnlyACloseRaceGetsMore) {
  const Shape close = Shape::dense(8, 8);
  const Shape clear = Shape::dense(9, 9);
  EXPECT_THAT(close_racers({{matvec_case("cpu_simd", close), 1.0},
                            {matvec_case("cl_copy", close), 1.4},
                            {matvec_case("cl_pinned", close), 1.6},
                            {matvec_case("cl_pinned", close, Weights::each_call), 0.1},
                            {matvec_case("cpu_simd", clear), 1.0},
                            {matvec_case("cl_copy", clear), 9.0}}),
              testing::ElementsAre(matvec_case("cl_copy", close), matvec_case("cpu_simd", close)));
}

TEST(ResultsLog, TheMirrorReadsAsTheLogAfterEveryChange) {
  const ScratchFolder folder;
  const Case good = matvec_case("cpu_simd", Shape::dense(8, 8));
  const Case bad = matvec_case("cl_copy", Shape::dense(8, 8));
  ResultsLog log;
  log.set_context(R"({"num_cpus":2})", {{"device", "a \"GPU\"\\"}});
  log.mirror_to(folder / "r.json");
  log.add(good, {.calls = 10, .real_us = 0.020123456}, false);
  log.add(bad, {.calls = 10, .real_us = 30}, false);
  EXPECT_EQ(read_results({folder / "r.json"}).measurements.size(), 2U);

  log.fail(bad, "error in \"/home/user/.cache/kernel.cl\":\nline 2");
  log.add(good, {.calls = 10, .real_us = 1.5e6}, false);
  EXPECT_THAT(log.text(), testing::HasSubstr(R"("error in \"kernel.cl\": line 2")"));
  for (const std::string& text : {log.text(), contents(folder / "r.json")}) {
    const Results results = parse_results(text, "log");
    EXPECT_EQ(results.machine.device, "a \"GPU\"\\");
    ASSERT_EQ(results.measurements.size(), 1U);
    EXPECT_THAT(results.measurements[0].times_us, testing::ElementsAre(0.020123, 1.5e6));
  }
}

TEST(FrameLimit, IsFoundToAFewPercentWithEnoughFrames) {
  for (const double limit : {2.5, 7.3, 150.0, 6300.0, 10400.0, 20000.0}) {
    ResultsLog log;
    const auto measure = [&](int streams, int frames) {
      // A device takes its work-groups in waves, so its time stays level and then jumps.
      const double waves = limit > 1000 ? std::ceil(2 * streams / limit) / 2 : streams / limit;
      const double p99_us = 3000 + (limit > 1000 ? 6200 : 7000) * waves;
      log.add({.operation = Operation::lpcnet_frame, .path = "cl_fused", .streams = streams},
              {.calls = frames, .real_us = p99_us, .counters = {{"p99_us", p99_us}}}, true);
    };
    for (int streams = 1; streams <= 16384; streams *= 4) measure(streams, 3);
    int held = 0;
    for (int step = 1; step <= 7; ++step) {
      const auto next = next_stream_count(
          log, {.operation = Operation::lpcnet_frame, .path = "cl_fused"}, step == 1);
      if (!next) break;
      measure(next->streams, 34);
      if (next->streams <= limit) held = std::max(held, next->streams);
    }
    EXPECT_GE(held, std::floor(limit * 0.95)) << limit;
  }
}

TEST(RunFolder, NamesStayPlainWords) {
  EXPECT_EQ(folder_word("Intel(R) Core(TM) i7-8700 CPU @ 3.20GHz"),
            "intel-core-i7-8700-cpu-3-20ghz");
  EXPECT_EQ(folder_word("../../$(x) `y`\n/GPU é"), "x-y-gpu");
  EXPECT_EQ(folder_word(".."), "unnamed");
  EXPECT_EQ(folder_word(std::string(999, 'a')).size(), 48U);
}

TEST(RunFolder, TakesOneRunAtATime) {
  const ScratchFolder folder;
  const RunFolder first(folder / "out");
  EXPECT_THROW(RunFolder(folder / "out"), InputError);
}

TEST(Forked, CarriesOutputStatusAndErrors) {
  const std::string large(300000, '\n');
  const ForkedOutcome outcome = run_forked(
      [&](const Parent& parent) {
        parent.send(large);
        return 3;
      },
      60);
  EXPECT_EQ(outcome.death, "");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_TRUE(outcome.output == large);
  EXPECT_THROW(run_forked([](const Parent&) -> int { throw InputError("x"); }, 60), InputError);
  EXPECT_THROW(run_forked([](const Parent&) -> int { throw WrongAnswer("x"); }, 60), DeviceError);
}

TEST(Forked, TellsEachDeathByName) {
  const auto death = [](void (*die)(), double seconds) {
    const ForkedOutcome outcome = run_forked(
        [&](const Parent& parent) {
          parent.step("the step");
          die();
          return 0;
        },
        seconds);
    return outcome.step + " " + outcome.death;
  };
  EXPECT_EQ(death([] { std::abort(); }, 60), "the step crashed (Aborted)");
  EXPECT_EQ(death([] { _exit(0); }, 60), "the step exited with status 0");
  EXPECT_EQ(death([] { pause(); }, 0.5), "the step hung (no answer for 0.5 s)");
  EXPECT_THAT(death([] { kill(getppid(), SIGINT), pause(); }, 60),
              testing::EndsWith("was interrupted"));
}

}  // namespace
}  // namespace breakeven::test
