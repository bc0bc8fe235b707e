// The bench program, as a user runs it.
#include <algorithm>
#include <set>
#include <sstream>

#include "breakeven/case.h"
#include "cases/lpcnet.h"
#include "support/host.h"
#include "support/statistics.h"
#include "tests/bench/rows.h"
#include "tests/support/program.h"

namespace breakeven::test {
namespace {

using nlohmann::json;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

Outcome bench(Words flags, const Words& environment = {}, const std::string& program = "bench") {
  flags.insert(flags.begin(), {built(program), "--device=none", "--benchmark_min_time=0.001"});
  return run_program(flags, environment);
}

Outcome bench_with_fault(const std::string& fault, Words flags) {
  flags.insert(flags.end(), {"--shape=48x16", "--shape=32x32", "--benchmark_format=json"});
  return bench(flags, {"FAULT=" + fault}, "faulty_bench");
}

Words lines_of(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

Words listed(Words flags) {
  flags.emplace_back("--benchmark_list_tests");
  const Outcome outcome = bench(flags);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return lines_of(outcome.out);
}

TEST(Bench, ListsLpcnetByDefault) {
  const Words names = listed({});
  std::vector<Shape> shapes = lpcnet_shapes();
  shapes.insert(shapes.end(), {test_vec_dense_shape(), test_vec_sparse_shape()});
  for (const char* path : {"cpu_scalar", "cpu_lpcnet", "cpu_simd"}) {
    for (const Shape& shape : shapes)
      EXPECT_THAT(names, Contains(case_name(matvec_case(path, shape))));
  }
  EXPECT_THAT(names, Contains("lpcnet_frame/cpu_simd/streams:1/real_time"));
}

TEST(Bench, NamedShapesReplaceTheDefaults) {
  EXPECT_THAT(
      listed({"--shape=17x3:40", "--sparse", "64X8:0.25", "--batch=1,2,2",
              "--benchmark_filter=cpu_simd"}),
      ElementsAre("sgemv_accum16/cpu_simd/rows:17/cols:3/stride:40/batch:1/weights:once/real_time",
                  "sgemv_accum16/cpu_simd/rows:17/cols:3/stride:40/batch:2/weights:once/real_time",
                  "sparse_sgemv_accum16/cpu_simd/rows:64/cols:8/density:0.25/batch:1/weights:once/"
                  "real_time",
                  "sparse_sgemv_accum16/cpu_simd/rows:64/cols:8/density:0.25/batch:2/weights:once/"
                  "real_time"));
}

TEST(Bench, EachTypeGetsTheShapesThatItCanHold) {
  EXPECT_THAT(
      listed({"--shape=17x3", "--dtype=int8, bfloat16,int8", "--benchmark_filter=cpu_simd"}),
      ElementsAre("sgemv_accum8x4/cpu_simd/rows:17/cols:3/batch:1/weights:once/real_time",
                  "sgemv_accum16/cpu_simd/rows:17/cols:3/stride:17/batch:1/weights:once/"
                  "dtype:bfloat16/real_time"));
  EXPECT_THAT(listed({"--dtype=float16,int8", "--benchmark_filter=sparse.*/cpu_simd/rows:1152"}),
              ElementsAre(HasSubstr("sparse_sgemv_accum8x4/")));
  EXPECT_THAT(bench({"--sparse=64x8:0.25", "--dtype=float16"}).err, HasSubstr("cannot be sparse"));
  EXPECT_THAT(bench({"--workload=rnnoise", "--dtype=int8"}).err, HasSubstr("their own types"));
}

TEST(Bench, SweepAddsDistinctCases) {
  const Words names = listed({"--sweep", "--benchmark_filter=/cpu_simd/"});
  EXPECT_GT(names.size(), 100U);
  EXPECT_EQ(std::set(names.begin(), names.end()).size(), names.size());
}

TEST(Bench, NegatedFilter) {
  const Words names = listed({"--shape=8x8", "--benchmark_filter=-cpu_s(imd|calar)"});
  EXPECT_THAT(names, Contains(HasSubstr("cpu_lpcnet")));
  EXPECT_THAT(names, Not(Contains(HasSubstr("cpu_simd"))));
}

TEST(Bench, ACaseThatAPathRefusesIsNoFailure) {
  const Outcome outcome = bench_with_fault("", {"--shape=13x13", "--batch=1,2,3"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err,
              HasSubstr("weights:once/real_time: it is unlucky (and 2 more of cpu_faulty)"));
  EXPECT_EQ(rows_with(json::parse(outcome.out), "rows:13").size(), 6U);
}

TEST(Bench, SetsACaseUpOnceAndNeverForAList) {
  const auto set_ups = [](const Words& flags) {
    const Words lines = lines_of(bench_with_fault("tell", flags).err);
    return std::count(lines.begin(), lines.end(), "set up");
  };
  EXPECT_EQ(set_ups({"--benchmark_list_tests=true"}), 0);
  EXPECT_EQ(set_ups({"--benchmark_repetitions=4", "--benchmark_enable_random_interleaving"}), 1);
}

TEST(Bench, NoLibraryTakesCoresFromTheThreads) {
  for (const Words& environment : {Words{}, {"OMP_PROC_BIND=true"}, {"OMP_PLACES=cores"}}) {
    const Outcome outcome = bench(
        {"--shape=8x8", "--benchmark_filter=cpu_simd", "--benchmark_format=json"}, environment);
    EXPECT_EQ(json::parse(outcome.out).at("context").at("allowed_cores"),
              std::to_string(allowed_cores()));
  }
}

TEST(Bench, BadUsageGetsOneLine) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"--shapes=4x4", "unknown flag '--shapes=4x4'"},
      {"--shape=0x16", "rows must be at least 1"},
      {"--shape=16", "ROWSxCOLS"},
      {"--shape=16x1e3", "'1e3' is not a whole number"},
      {"--shape=1000000x1000000", "too large for memory"},
      {"--shape=99999999999999999999x1", "out of range"},
      {"--sparse=64x64", "DENSITY"},
      {"--sparse=64x64:1.5", "density must be"},
      {"--dtype=int8,int4", "no weight type 'int4'"},
      {"--batch=1,,2", "not a whole number"},
      {"--streams=0", "at least 1"},
      {"--streams=1000000000", "MiB of host memory"},
      {"--pace-us", "--pace-us: 1 required"},
      {"--device=no such device", "no such device"},
      {"--benchmark_filter=nothing_is_named_so", "matches no case"},
      {"--benchmark_filter=(", "--benchmark_filter=("},
      {"--benchmark_format=xml", "console, csv, json"},
      {"--benchmark_min_time=soon", "not a number"},
      {"--benchmark_repetitions=-1", "at least 1"},
      {"--benchmark_context=cpu", "KEY=VALUE"},
      {"--benchmark_out=/no/such/folder/r.json", "cannot write"}};
  for (const auto& [flag, message] : mistakes) {
    const Outcome outcome = bench({flag});
    EXPECT_EQ(outcome.status, 2) << flag;
    EXPECT_THAT(lines_of(outcome.err), ElementsAre(HasSubstr(message)));
    EXPECT_EQ(outcome.out, "");
  }
}

TEST(Bench, TakesFlagsInEachOfGoogleBenchmarksSpellings) {
  const auto listed = [](Words flags) {
    flags.insert(flags.end(), {"--shape=4X4", "--device", "none"});
    const Outcome outcome = bench(flags);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return lines_of(outcome.out);
  };
  const Words all = listed({"--benchmark_list_tests"});
  EXPECT_GT(all.size(), 3U);
  EXPECT_EQ(listed({"--benchmark_filter=", "--benchmark_out=", "--benchmark_list_tests=YES"}), all);
  EXPECT_EQ(
      listed({"--benchmark_list_tests=false", "--sweep=0", "--v=0", "--benchmark_list_tests=1"}),
      all);
  EXPECT_EQ(listed({"--benchmark_list_tests", "--benchmark_filter=-cpu_simd"}).size(),
            all.size() - 1);
  EXPECT_EQ(listed({"--benchmark_list_tests", "--batch=1,2", "--batch", "3"}).size(),
            3 * all.size());
}

TEST(Bench, HelpAndVersion) {
  EXPECT_THAT(bench({"--help"}).out,
              testing::AllOf(HasSubstr("Examples:"), HasSubstr("--benchmark_out")));
  EXPECT_EQ(bench({"--version"}).out, "breakeven-bench " BREAKEVEN_VERSION "\n");
}

TEST(Bench, CountersAgreeWithTheTime) {
  const Outcome outcome =
      bench({"--benchmark_filter=cpu_simd/(rows:1152/cols:128|streams)", "--streams=2",
             "--benchmark_format=json", "--benchmark_time_unit=us", "--benchmark_min_time=3x",
             "--benchmark_context=who=me"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const json results = json::parse(outcome.out);
  for (const char* key :
       {"cpu", "instruction_set", "device", "device_type", "driver", "breakeven_version", "who"}) {
    EXPECT_TRUE(results.at("context").contains(key)) << key;
  }
  const json product = rows_with(results, "sgemv").at(0);
  const double seconds = product.at("real_time").get<double>() * 1e-6;
  EXPECT_EQ(product.at("name"), case_name(matvec_case("cpu_simd", Shape::dense(1152, 128))));
  EXPECT_EQ(product.at("iterations"), 3);
  EXPECT_NEAR(product.at("flops").get<double>() * seconds, 2 * 1152 * 128, 1);
  EXPECT_NEAR(product.at("bytes_per_second").get<double>() * seconds,
              4 * (1152 * 128 + 128 + 2 * 1152), 1);
  EXPECT_FALSE(product.contains("upload_us"));
  const json frame = rows_with(results, "lpcnet_frame").at(0);
  EXPECT_NEAR(frame.at("real_time_factor").get<double>() * frame.at("real_time").get<double>(),
              2 * 10000, 0.01);
}

TEST(Bench, PercentilesSeeSingleCallsAndSleepingUsesNoCpu) {
  const Outcome outcome = bench_with_fault("uneven", {"--benchmark_min_time=30x"});
  const json row = rows_with(json::parse(outcome.out), faulty_case).at(0);
  EXPECT_GE(row.at("p50_us"), 1000);
  EXPECT_LT(row.at("p50_us"), row.at("p99_us"));
  EXPECT_GE(row.at("p99_us"), 20000);
  EXPECT_LT(row.at("host_cpu_us"), 1000);
}

TEST(Bench, PacedCallsAreTimedWithoutThePauses) {
  const Outcome outcome =
      bench({"--shape=16x16", "--pace-us=40000", "--benchmark_filter=cpu_simd.*pace",
             "--benchmark_format=json", "--benchmark_time_unit=us"});
  const json row = json::parse(outcome.out).at("benchmarks").at(0);
  EXPECT_THAT(row.at("name").get<std::string>(),
              testing::EndsWith("weights:once/pace_us:40000/real_time"));
  EXPECT_GT(row.at("p50_us"), 0);
  EXPECT_LT(row.at("real_time"), 20000);
}

TEST(Bench, MediansOfAnEvenNumberAreRight) {
  const ScratchFolder folder;
  const Outcome outcome =
      bench({"--shape=16x16", "--batch=1,2,3,4,5,6", "--benchmark_filter=cpu_simd",
             "--benchmark_repetitions=6", "--benchmark_display_aggregates_only",
             "--benchmark_out=" + folder / "r.json"});
  EXPECT_THAT(outcome.out,
              testing::AllOf(HasSubstr("real_time_median"), Not(HasSubstr("real_time "))));
  std::vector<double> times;
  int medians = 0;
  const json results = json::parse(contents(folder / "r.json"));
  for (const json& row : results.at("benchmarks")) {
    if (row.at("run_type") == "iteration") times.push_back(row.at("real_time"));
    if (row.value("aggregate_name", "") != "median") continue;
    ASSERT_EQ(times.size(), 6U);
    EXPECT_NEAR(row.at("real_time").get<double>() / median(times), 1, 1e-9);
    times.clear();
    ++medians;
  }
  EXPECT_EQ(medians, 6);
}

TEST(Bench, CsvTakesRowsWithDifferentCounters) {
  const Outcome outcome = bench(
      {"--shape=16x16", "--streams=1", "--benchmark_filter=cpu_simd", "--benchmark_format=csv"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Words lines = lines_of(outcome.out);
  ASSERT_THAT(lines, ElementsAre(HasSubstr("real_time_factor"), HasSubstr("sgemv"),
                                 HasSubstr("lpcnet_frame")));
  const auto commas = [](const std::string& line) {
    return std::count(line.begin(), line.end(), ',');
  };
  EXPECT_EQ(commas(lines[1]), commas(lines[0]));
  EXPECT_EQ(commas(lines[2]), commas(lines[0]));
}

TEST(Bench, CsvGivesTheVariationAsDeviationOverMean) {
  for (const char* unit : {"ns", "ms"}) {
    const Outcome outcome = bench({"--shape=16x16", "--benchmark_filter=sgemv_accum16/cpu_simd",
                                   "--benchmark_format=csv", "--benchmark_repetitions=3",
                                   std::string("--benchmark_time_unit=") + unit});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    const auto real_time = [&](const std::string& aggregate) {
      const std::size_t iterations = outcome.out.find(aggregate + "\",") + aggregate.size() + 2;
      return std::stod(outcome.out.substr(outcome.out.find(',', iterations) + 1));
    };
    const double expected = real_time("_stddev") / real_time("_mean");
    EXPECT_NEAR(real_time("_cv"), expected, 1e-4 * expected) << outcome.out;
  }
}

TEST(Bench, AFailedCaseHasNoTimeAndTheOthersRun) {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"wrong", "wrong answer: row 47"}, {"late_error", "CL_OUT_OF_RESOURCES"}};
  for (const auto& [fault, cause] : faults) {
    // The late error comes after several good repetitions.
    const Outcome outcome =
        bench_with_fault(fault, {"--benchmark_repetitions=12", "--benchmark_min_time=2x"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr((faulty_case + " failed: ").append(cause)));
    const json results = json::parse(outcome.out);
    expect_failed_without_a_time(results, cause);
    EXPECT_GT(rows_with(results, "cpu_faulty/rows:32").at(0).at("real_time"), 0);
  }
}

TEST(Bench, NamesTheCaseThatCrashes) {
  const Outcome outcome = bench_with_fault("crash", {});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("crashed in " + faulty_case));
}

TEST(Bench, AFullDiskIsAFailure) {
  const Outcome outcome =
      bench({"--shape=8x8", "--benchmark_filter=cpu_simd", "--benchmark_out=/dev/full"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("cannot write /dev/full"));
}

TEST(Bench, RunsTheCpuWithoutAPlatform) {
  const ScratchFolder no_drivers;
  const Outcome outcome =
      bench({"--device=", "--shape=8x8", "--benchmark_format=json"},
            {"OCL_ICD_VENDORS=" + no_drivers.path().string(), "OCL_ICD_FILENAMES="});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr("CPU paths only"), HasSubstr("OpenCL")));
  const json results = json::parse(outcome.out);
  EXPECT_EQ(results.at("context").at("device_type"), "none");
  EXPECT_EQ(rows_with(results, "cpu_simd").size(), 1U);
  EXPECT_EQ(rows_with(results, "/cl_").size(), 0U);
}

#if BREAKEVEN_OPENCL
TEST(Bench, OffloadsHaveTheirPhases) {
  const Outcome outcome =
      bench({"--device=", "--benchmark_format=json",
             "--benchmark_filter=cl_copy/(rows:48/cols:16/.*once|real_time|to_host/bytes:1024)"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const json results = json::parse(outcome.out);
  const json row = rows_with(results, "sgemv").at(0);
  for (const char* phase : {"upload_us", "kernel_us", "download_us"}) EXPECT_GT(row.at(phase), 0);
  EXPECT_EQ(rows_with(results, "launch/cl_copy").size(), 1U);
  EXPECT_EQ(rows_with(results, "transfer/cl_copy").size(), 1U);
}
#endif

}  // namespace
}  // namespace breakeven::test
