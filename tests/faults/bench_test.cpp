// bench under each fault.

#include <future>

#include "tests/faults/faulty.h"

namespace breakeven::test {
namespace {

FaultyOutcome bench_under(const std::string& faults, const Words& environment = {},
                          const std::string& filter = "^sgemv_accum16/(cpu_simd|cl_[^c]|cl_copy)") {
  return run_faulty(faults,
                    {"bench", "--shape=48x512", "--benchmark_filter=" + filter,
                     "--benchmark_min_time=1x", "--benchmark_format=json"},
                    environment);
}

TEST(FaultyBench, ALaunchThatTheDriverDropsHasNoTime) {
  const auto outcome =
      run_faulty("call=clEnqueueNDRangeKernel ignore",
                 {"bench", "--benchmark_filter=^launch/cl_copy", "--benchmark_format=json"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(Rows(outcome.json()).timed_paths, IsEmpty());
}

TEST(FaultyBench, ADeviceErrorIsNamedHasNoTimeAndSparesTheCpu) {
  const std::pair<std::string, std::string> faults[] = {
      {"call=clCreateBuffer error=-6",
       "clCreateBuffer failed with CL_OUT_OF_HOST_MEMORY \\(-6\\) on [0-9]+ bytes"},
      {"call=clCreateBuffer ignore", "clCreateBuffer .* on [0-9]+ bytes"},
      {"call=clEnqueueNDRangeKernel error=-4",
       "clEnqueueNDRangeKernel failed with CL_MEM_OBJECT_ALLOCATION_FAILURE \\(-4\\) on [0-9]+"},
      {"call=clEnqueueNDRangeKernel error=-5",
       "clEnqueueNDRangeKernel failed with CL_OUT_OF_RESOURCES \\(-5\\) on [0-9]+"},
      {"broken_compiler", "CL_BUILD_PROGRAM_FAILURE \\(-11\\).*[a-z]+\\.cl:[0-9]+:.*is broken"},
      {"broken_compiler no_log",
       "does not build on .+ with the options '-w'.*\\(-11\\).*the driver gave no build log"},
      {"call=clEnqueueNDRangeKernel ignore", "wrong"}};
  for (const auto& [fault, message] : faults) {
    SCOPED_TRACE(fault);
    const auto outcome = bench_under(fault, {}, "^sgemv_accum16/(cpu_simd|cl_copy|cl_host_ptr)");
    EXPECT_EQ(outcome.status, 1);
    const Rows rows(outcome.json());
    EXPECT_THAT(rows.timed_paths, ::testing::ElementsAre("cpu_simd"));
    EXPECT_THAT(rows.errors, ContainsRegex(message));
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("sgemv_accum16/cl_copy/"), ContainsRegex(message)));
    EXPECT_THAT(unreleased(outcome.ledger), IsEmpty());
  }
}

TEST(FaultyBench, OneFailedCaseSparesTheOtherOffloads) {
  const auto outcome = bench_under("call=clCreateBuffer error=-6 at=1");
  EXPECT_EQ(outcome.status, 1);
  const Rows rows(outcome.json());
  EXPECT_EQ(rows.failed.size(), 1U);
  EXPECT_THAT(rows.timed_paths, ::testing::IsSupersetOf({"cl_copy", "cl_pinned", "cl_host_ptr"}));
}

TEST(FaultyBench, NamesTheCaseInWhichTheDriverCrashes) {
  const auto outcome = bench_under("call=clEnqueueNDRangeKernel crash");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("sgemv_accum16/cl_copy/rows:48"), HasSubstr("crash")));
}

TEST(FaultyBench, WhatIsMissingIsLeftOutAndIsNoFailure) {
  const std::pair<std::string, Words> machines[] = {
      {"opencl_1_2", {}}, {"no_svm empty_platform", {}}, {"", {old_loader()}}};
  for (const auto& [faults, environment] : machines) {
    SCOPED_TRACE(faults);
    const auto outcome = bench_under(faults, environment);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(
        Rows(outcome.json()).timed_paths,
        AllOf(Contains("cl_copy"), Contains("cl_host_ptr"), Not(Contains("cl_svm_coarse"))));
    EXPECT_THAT(outcome.err, ContainsRegex("cl_svm_coarse.*SVM"));
    EXPECT_THAT(unreleased(outcome.ledger), IsEmpty());
  }
}

TEST(FaultyBench, CasesOverTheAllocationLimitAreLeftOutWithTheReason) {
  const auto outcome = run_faulty(
      "max_allocation=65536",
      {"bench", "--shape=48x16", "--shape=48x512", "--benchmark_min_time=1x",
       "--benchmark_filter=^sgemv_accum16/(cpu_simd|cl_copy).*once", "--benchmark_format=json"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(Rows(outcome.json()).timed,
              AllOf(Contains(HasSubstr("cl_copy/rows:48/cols:16/")),
                    Contains(HasSubstr("cpu_simd/rows:48/cols:512/")), ::testing::SizeIs(3)));
  EXPECT_THAT(outcome.err, ContainsRegex("cl_copy.*(limit|largest|allocat)"));
}

TEST(FaultyBench, WithNoDeviceTheCpuPathsRun) {
  for (const auto& outcome : {bench_under("", {no_platform()}), bench_under("no_device")}) {
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(Rows(outcome.json()).timed_paths, ::testing::ElementsAre("cpu_simd"));
    EXPECT_THAT(outcome.err, ContainsRegex("[Ii]nstall"));
  }
}

// This covers finding and opening the device and building a kernel. each_call_test.cpp has the
// calls of every path.
TEST(FaultyBench, EachCallOfAShortRunFailsInTurn) {
  const auto fail_every_other = [](int first) {
    for (int call = first;; call += 2) {
      const auto outcome =
          run_faulty("call=any error=-5 at=" + std::to_string(call),
                     {"bench", "--benchmark_filter=^launch/cl_copy|cpu_simd/rows:48/cols:16/",
                      "--benchmark_min_time=1x", "--benchmark_format=json"});
      if (outcome.ledger.faults == 0) return call;
      const std::string function = outcome.ledger.last_failed_function.data();
      SCOPED_TRACE("call " + std::to_string(call) + ", " + function + ": " + outcome.err);
      EXPECT_THAT(unreleased(outcome.ledger), IsEmpty());
      if (outcome.status != 0) {
        EXPECT_EQ(outcome.status, 1);
        EXPECT_THAT(outcome.err, HasSubstr(function + " failed with CL_OUT_OF_RESOURCES (-5)"));
      }
      if (outcome.out.empty() && outcome.status != 0) continue;  // The device did not open.
      const Rows rows(outcome.json());
      EXPECT_THAT(rows.timed_paths, Contains("cpu_simd"));
      EXPECT_EQ(rows.timed_paths.contains("cl_copy"), outcome.status == 0);
    }
  };
  auto odd = std::async(std::launch::async, fail_every_other, 1);
  EXPECT_GT(fail_every_other(2), 50);
  EXPECT_GT(odd.get(), 50);
}

}  // namespace
}  // namespace breakeven::test
