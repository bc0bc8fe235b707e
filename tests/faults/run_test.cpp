// breakeven run under each fault.
#include "tests/faults/faulty.h"

namespace breakeven::test {
namespace {

struct RunFault {
  std::string name;
  std::string faults;
  std::string message;  ///< a pattern for standard error
  bool offload_timed;   ///< whether any case on the device still gets a time
  int status = 1;
};

void PrintTo(const RunFault& fault, std::ostream* stream) { *stream << fault.faults; }

class FaultyRun : public ::testing::TestWithParam<RunFault> {
 protected:
  // So short a run has no time to compile, so the driver's cache is filled first.
  static void SetUpTestSuite() {
    run_faulty("", {"bench", "--benchmark_min_time=1x",
                    "--benchmark_filter=^(launch|transfer|sharing|s[a-z_]*16)/cl_copy"});
  }

  ScratchFolder folder;
};

TEST_P(FaultyRun, EndsClearlyAndKeepsTheOtherCases) {
  const RunFault& fault = GetParam();
  const bool hangs = fault.faults.ends_with("hang");
  Words environment{hangs ? "BREAKEVEN_HANG_SECONDS=0.5" : "BREAKEVEN_HANG_SECONDS=60"};
  environment.emplace_back("BREAKEVEN_PYTHON=false");  // Plots take longer than the run.
  if (fault.name == "OldLoader") environment.push_back(old_loader());
  const auto outcome = run_faulty(
      fault.faults,
      {"breakeven", "run", "--quick", "--seconds", hangs ? "5" : "3", "-o", folder / "out"},
      environment);
  SCOPED_TRACE(outcome.err);
  EXPECT_EQ(outcome.status, fault.status);
  EXPECT_THAT(outcome.err, ContainsRegex(fault.message));
  EXPECT_THAT(outcome.out, Not(ContainsRegex("N/A| -?nan| inf | 0(\\.0*)? (ns|µs|ms)")));

  const std::string results = folder / "out/results.json";
  const Rows rows(nlohmann::json::parse(contents(results)));
  EXPECT_THAT(rows.timed_paths, Contains("cpu_simd"));
  EXPECT_EQ(rows.timed_paths.begin()->starts_with("cl_"), fault.offload_timed);
  const Outcome fitted =
      run_program({built("breakeven"), "fit", results, "-o", folder / "profile.json"});
  EXPECT_EQ(fitted.status, 0) << fitted.err;
}

const std::string named_case = "/cl_[a-z_]+/[^ ]*real_time ";

INSTANTIATE_TEST_SUITE_P(
    , FaultyRun,
    ::testing::Values(
        RunFault{"NoBuffer", "call=clCreateBuffer error=-6 at=2",
                 named_case + "failed: clCreateBuffer .*\\(-6\\) on [0-9]+ bytes", true},
        // A launch might be one of tuning's, which passes over a candidate that fails.
        RunFault{"LateAllocation", "call=clEnqueueWriteBuffer error=-4 at=60",
                 named_case + "failed: clEnqueueWriteBuffer .*\\(-4\\)", true},
        RunFault{"NoLaunch", "call=clEnqueueNDRangeKernel error=-5",
                 named_case + "failed: .*CL_OUT_OF_RESOURCES \\(-5\\)", false},
        RunFault{"BuildLog", "broken_compiler", "\\(-11\\).*[a-z]+\\.cl:[0-9]+:.*is broken", false},
        RunFault{"NoBuildLog", "broken_compiler no_log", "\\(-11\\).*gave no build log", false},
        RunFault{"WrongResults", "call=clEnqueueNDRangeKernel ignore", named_case + "failed: wrong",
                 false},
        RunFault{"Crash", "call=clEnqueueNDRangeKernel at=500 crash", named_case + "crashed", true},
        RunFault{"Hang", "call=clEnqueueNDRangeKernel at=500 hang", named_case + "hung", true},
        RunFault{"CrashAtTheStart", "call=clCreateContext crash", "driver crashed", false},
        RunFault{"OldDevice", "empty_platform opencl_1_2 max_allocation=65536",
                 "cl_svm_coarse.*SVM", true, 0},
        RunFault{"OldLoader", "", "cl_svm_coarse.*loader", true, 0}),
    [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace breakeven::test
