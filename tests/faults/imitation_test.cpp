// The programs on imitations of a built-in GPU and of an Arc card, alone and together.
#include <map>

#include "tests/faults/faulty.h"

namespace breakeven::test {
namespace {

using Answers = std::map<std::string, std::string>;

const Words two_devices = {"POCL_DEVICES=pthread pthread"};

class Imitation : public ::testing::Test {
 protected:
  // The memory answer must not depend on the time that a run has.
  FaultyOutcome run(const std::string& devices, Words arguments = {}, Words environment = {}) {
    arguments.insert(arguments.begin(),
                     {"breakeven", "run", "--quick", "--seconds", "6", "-o", folder / "out"});
    environment.insert(environment.end(), {"BREAKEVEN_PYTHON=false", "BREAKEVEN_HANG_SECONDS=60"});
    FaultyOutcome outcome = run_faulty(devices, arguments, environment);
    EXPECT_THAT(outcome.err, Not(ContainsRegex("failed: |crashed|hung")));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome;
  }

  Answers memory_answers(const std::string& device, const std::string& within = "out") {
    const Outcome advised = run_program({built("breakeven"), "advise", "--profile", folder / within,
                                         "--rows=48", "--cols=16", "--json"});
    const auto answer = nlohmann::json::parse(advised.out);
    EXPECT_EQ(answer.at("device"), device);
    EXPECT_EQ(answer.at("device_type"), "gpu");
    Answers answers;
    for (const auto& mode : answer.at("sharing")) answers[mode.at("path")] = mode.at("answer");
    return answers;
  }

  void expect_built_in_answers(const std::string& within = "out") {
    Answers answers = memory_answers("Imitated built-in GPU", within);
    for (const char* path : {"cl_host_ptr", "cl_alloc_host", "cl_svm_coarse", "cl_host_mem"})
      EXPECT_EQ(answers[path], "shared") << path;
    EXPECT_EQ(answers["cl_copy"], "copied");
    EXPECT_EQ(answers["cl_svm_fine"], "unsupported");
  }

  void expect_arc_answers(const std::string& within = "out") {
    Answers answers = memory_answers("Imitated Arc", within);
    for (const char* path : {"cl_copy", "cl_host_ptr", "cl_alloc_host", "cl_svm_coarse"})
      EXPECT_EQ(answers[path], "copied") << path;
    EXPECT_EQ(answers["cl_host_mem"], "shared");
  }

  ScratchFolder folder;
};

TEST_F(Imitation, ABuiltInGpuSharesInEveryMode) {
  EXPECT_THAT(run("built_in").out, HasSubstr("main memory directly? Yes"));
  expect_built_in_answers();
}

TEST_F(Imitation, AnArcSharesOnlyForcedHostMemory) {
  EXPECT_THAT(run("arc").out, HasSubstr("main memory directly? Yes, with cl_host_mem"));
  expect_arc_answers();
}

TEST_F(Imitation, TogetherTheCardIsTheDefaultAndTheOtherIsNamed) {
  const auto listed = run_faulty("built_in arc", {"breakeven", "devices", "--json"}, two_devices);
  EXPECT_EQ(listed.json().at("default"), 1);
  const FaultyOutcome outcome = run("built_in arc", {}, two_devices);
  EXPECT_THAT(
      outcome.out,
      ContainsRegex("Not measured: Imitated built-in GPU \\('breakeven run --device 0'\\)"));
  expect_arc_answers();
}

TEST_F(Imitation, TogetherBothCanBeMeasured) {
  const FaultyOutcome outcome = run("built_in arc", {"--device", "all"}, two_devices);
  EXPECT_THAT(outcome.out + outcome.err, Not(HasSubstr("Not measured: Imitated")));
  expect_built_in_answers("out/imitated-built-in-gpu");
  expect_arc_answers("out/imitated-arc");
}

// With the sums of 128 and of 64 work-items, these inputs are all of the local memory.
TEST_F(Imitation, InputsThatWouldFillLocalMemoryRun) {
  const auto outcome = run_faulty(
      "arc", {"bench", "--shape=16x15872", "--shape=16x16128", "--benchmark_filter=/cl_host_mem/",
              "--benchmark_min_time=1x", "--benchmark_format=json"});
  const Rows rows(outcome.json());
  EXPECT_THAT(rows.failed, IsEmpty()) << rows.errors;
  EXPECT_THAT(rows.timed, AllOf(Contains(HasSubstr("15872")), Contains(HasSubstr("16128"))));
}

TEST_F(Imitation, EveryKindOfCaseIsRight) {
  for (const char* device : {"built_in", "arc"}) {
    const std::string layers = folder.write("net.csv", "rows,cols\n48,16\n16,48\n");
    const auto outcome =
        run_faulty(device, {"bench", "--shape=48x16", "--sparse=64x32:0.25", "--workload=" + layers,
                            "--benchmark_filter=/cl_[^c]|/cl_c[oh]", "--benchmark_min_time=1x",
                            "--benchmark_format=json"});
    const Rows rows(outcome.json());
    EXPECT_THAT(rows.failed, IsEmpty()) << rows.errors;
    EXPECT_THAT(rows.timed_paths,
                ::testing::IsSupersetOf({"cl_host_mem", "cl_host_ptr", "cl_chain", "cl_fused"}));
  }
}

}  // namespace
}  // namespace breakeven::test
