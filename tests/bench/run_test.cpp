// breakeven run, mostly over a bench that misbehaves.
#include <unistd.h>

#include <filesystem>

#include "breakeven/profile.h"
#include "breakeven/results.h"
#include "tests/bench/rows.h"
#include "tests/support/own_files.h"
#include "tests/support/program.h"

namespace breakeven::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
namespace fs = std::filesystem;

const std::string no_plots = "BREAKEVEN_PYTHON=/bin/false";
// Seven dense layers on three paths, and the sparse one on two.
constexpr std::size_t lpcnet_cases = 23;

// A copy of breakeven with the faulty bench beside it, and with no Python, since plots are slow.
class Run : public testing::Test {
 protected:
  Run() {
    fs::create_directory(folder_ / "bin");
    fs::copy_file(built("breakeven"), folder_ / "bin/breakeven");
    fs::create_symlink(built("faulty_bench"), folder_ / "bin/breakeven-bench");
    fs::create_directory_symlink(built("../share"), folder_ / "share");
  }

  Outcome run(const std::string& fault, const std::vector<std::string>& more = {},
              const std::string& shell_setup = "true") {
    std::vector<std::string> command = {"sh", "-c", shell_setup + " && cd \"$0\" && exec \"$@\"",
                                        folder_.path()};
    command.insert(command.end(), {"bin/breakeven", "run", "--quick", "--device=none",
                                   "--seconds=100", "-o", "out"});
    command.insert(command.end(), more.begin(), more.end());
    const std::string patience = fault == "hang" || fault == "spin" ? "0.5" : "60";
    return run_program(command, {no_plots, "FAULT=" + fault, "BREAKEVEN_HANG_SECONDS=" + patience});
  }

  json saved(const std::string& file = "out/results.json") {
    return json::parse(contents(folder_ / file));
  }
  std::size_t readable_cases(const std::string& file) {
    return read_results({folder_ / file}).measurements.size();
  }

  ScratchFolder folder_;
};

TEST_F(Run, MeasuresAWorkloadsOwnShapesAndSaysWhatItLeftOut) {
  folder_.write("layers.csv", "name,rows,cols,batch\nmine,77,33,3\nvast,6000,6000,4000\n");
  const Outcome outcome = run("", {"--workload", "layers.csv", "--verbose", "--dtype=bfloat16"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_FALSE(rows_with(saved(), "sgemv_accum8x4/cpu_simd/").empty());
  EXPECT_FALSE(rows_with(saved(), "dtype:bfloat16").empty());
  EXPECT_TRUE(rows_with(saved(), "dtype:float16").empty());
  EXPECT_FALSE(rows_with(saved(), "cpu_simd/rows:77/cols:33/stride:77/batch:3").empty());
  EXPECT_TRUE(rows_with(saved(), "batch:4000").empty());
  EXPECT_THAT(outcome.err, HasSubstr("Left out"));
  EXPECT_TRUE(saved().at("context").contains("note:left_out"));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("mine +77x33 batch 3 +[0-9.]+ [nµm]+s"));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("vast +6000x6000 batch 4000 +~"));

  // A later report is about the same workload, even once its file is gone.
  std::filesystem::remove(folder_ / "layers.csv");
  const Outcome reported =
      run_program({built("breakeven"), "report", folder_ / "out", "--streams=2"});
  EXPECT_THAT(reported.out, HasSubstr("layers, 2 streams: ")) << reported.err;
  EXPECT_THAT(contents(folder_ / "out/report.md"),
              testing::AllOf(HasSubstr("| mine |"), Not(HasSubstr("LPCNet"))));
}

class DeadCase : public Run, public testing::WithParamInterface<std::array<const char*, 3>> {};

TEST_P(DeadCase, IsNamedAndTheRestAreKept) {
  const auto [fault, cause, note] = GetParam();
  const Outcome outcome = run(fault);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr(faulty_case), HasSubstr(cause)));
  const json results = saved();
  expect_failed_without_a_time(results, cause);
  EXPECT_THAT(results.at("context").at(note).get<std::string>(), HasSubstr(faulty_case));
  EXPECT_GE(rows_with(results, "cpu_simd/rows:128/cols:306/").size(), 3U);
  EXPECT_GE(rows_with(results, "cpu_faulty/rows:512/cols:16/stride:512/batch:1/").size(), 3U);
  EXPECT_EQ(Profile::load(folder_ / "out/profile.json").device_type(), "none");
}

INSTANTIATE_TEST_SUITE_P(Run, DeadCase,
                         testing::Values(std::array{"crash", "crashed (Aborted)", "note:died"},
                                         std::array{"hang", "hung", "note:died"},
                                         std::array{"spin", "hung", "note:died"},
                                         std::array{"wrong", "wrong answer", "note:failed"}),
                         [](const auto& test) { return test.param[0]; });

TEST_F(Run, CtrlCKeepsWhatIsFinishedAndTheEarlierRun) {
  folder_.write("out/results.json", old_results("earlier"));
  const Outcome outcome = run("interrupt");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("interrupted"), HasSubstr("cpu_faulty/rows:64/cols:64"),
                                 HasSubstr("out/incomplete/results.json")));
  EXPECT_EQ(contents(folder_ / "out/results.json"), old_results("earlier"));
  EXPECT_GE(readable_cases("out/incomplete/results.json"), lpcnet_cases);
}

TEST_F(Run, KilledItLeavesItsCasesAndNoChild) {
  const Outcome outcome = run("kill_parent");
  EXPECT_EQ(outcome.status, 128 + 9);
  EXPECT_GE(readable_cases("out/results.partial.json"), lpcnet_cases);
  const std::size_t at = outcome.err.find("child ");
  ASSERT_NE(at, std::string::npos);
  const std::string command_line =
      "/proc/" + std::to_string(std::stoi(outcome.err.substr(at + 6))) + "/cmdline";
  for (int wait = 0; wait < 500 && !contents(command_line).empty(); ++wait) usleep(10000);
  EXPECT_EQ(contents(command_line), "");
}

TEST_F(Run, OneThatMeasuresTooLittleForAVerdictKeepsTheEarlierRun) {
  folder_.write("out/results.json", old_results("earlier"));
  const Outcome outcome = run("no_sparse");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("there is no verdict: layer 6"));
  EXPECT_EQ(contents(folder_ / "out/results.json"), old_results("earlier"));
  EXPECT_GT(readable_cases("out/incomplete/results.json"), 20U);
}

TEST_F(Run, MovesTheEarlierRunAsideWithItsPlotsAndNothingElse) {
  folder_.write("out/previous/results.json", old_results("first"));
  folder_.write("out/results.json", old_results("second"));
  folder_.write("out/report.md", old_report("streams"));
  for (const char* name : {"out/streams.png", "out/streams.svg", "out/photo.png"})
    folder_.write(name, old_plot);
  const Outcome outcome = run("");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("The earlier run is now in out/previous"));
  EXPECT_EQ(contents(folder_ / "out/previous-1/results.json"), old_results("first"));
  EXPECT_EQ(contents(folder_ / "out/previous/results.json"), old_results("second"));
  EXPECT_EQ(contents(folder_ / "out/previous/streams.svg"), old_plot);
  EXPECT_FALSE(fs::exists(folder_ / "out/streams.png"));
  EXPECT_EQ(contents(folder_ / "out/photo.png"), old_plot);
  EXPECT_GE(readable_cases("out/results.json"), lpcnet_cases);
}

TEST_F(Run, AFailedOneReplacesNoEarlierFailedOrPartialOne) {
  folder_.write("out/results.json", old_results("good"));
  folder_.write("out/incomplete/results.json", old_results("failed"));
  folder_.write("out/incomplete/profile.json", old_profile);
  folder_.write("out/results.partial.json", old_results("killed"));
  EXPECT_EQ(run("interrupt").status, 1);
  EXPECT_EQ(contents(folder_ / "out/results.json"), old_results("good"));
  EXPECT_EQ(contents(folder_ / "out/incomplete-1/results.json"), old_results("failed"));
  EXPECT_EQ(contents(folder_ / "out/incomplete-2/results.partial.json"), old_results("killed"));
  EXPECT_GE(readable_cases("out/incomplete/results.json"), lpcnet_cases);
  EXPECT_FALSE(fs::exists(folder_ / "out/incomplete/profile.json"));
}

TEST_F(Run, CtrlCWhileDrawingLeavesNoPlotOfTheEarlierRun) {
  folder_.write("out/results.json", old_results("earlier"));
  folder_.write("out/report.md", old_report("size"));
  folder_.write("out/size.png", old_plot);
  folder_.write("python", "#!/bin/sh\nkill -TERM $PPID\n");
  fs::permissions(folder_ / "python", fs::perms::owner_all);
  EXPECT_NE(run("", {}, "export BREAKEVEN_PYTHON=./python").status, 0);
  EXPECT_FALSE(fs::exists(folder_ / "out/size.png"));
  EXPECT_EQ(contents(folder_ / "out/previous/size.png"), old_plot);
  EXPECT_GE(readable_cases("out/results.json"), lpcnet_cases);
}

TEST_F(Run, AFullDiskLeavesAWholeFile) {
  folder_.write("out/results.json", old_results("earlier"));
  const Outcome outcome = run("", {}, "ulimit -f 16");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("cannot write"),
                                 HasSubstr("finished cases are in out/results.partial.json")));
  EXPECT_EQ(contents(folder_ / "out/results.json"), old_results("earlier"));
  EXPECT_GT(saved("out/results.partial.json").at("benchmarks").size(), 5U);
  EXPECT_GT(readable_cases("out/results.partial.json"), 5U);
}

TEST_F(Run, BadInputIsRefusedBeforeAnythingIsWritten) {
  folder_.write("vast.csv", "name,rows,cols\nvast,1000000,1000000\n");
  const std::vector<std::array<std::string, 2>> mistakes = {
      {"--workload=vast.csv", "layer 'vast': shape 1000000x1000000 is too large for memory"},
      {"--workload=missing.csv", "missing.csv"},
      {"--device=no such device", "no such device"},
      {"--dtype=float8", "no weight type 'float8'"},
      {"--seconds=0", "--seconds"},
      {"--output=vast.csv/below", "cannot create the folder"}};
  for (const auto& [flag, message] : mistakes) {
    const Outcome outcome =
        run_program({"env", "-C", folder_.path(), built("breakeven"), "run", flag});
    EXPECT_EQ(outcome.status, 2) << flag;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(std::count(outcome.err.begin(), outcome.err.end(), '\n'), 1) << outcome.err;
    EXPECT_FALSE(fs::exists(folder_ / "results"));
  }
}

TEST_F(Run, WithoutAPlatformItGivesTheCpusTableInTheDefaultFolder) {
  const Outcome outcome =
      run_program({"env", "-C", folder_.path(), built("breakeven"), "run", "--quick", "--seconds=6",
                   "--device=all", "--verbose"},
                  {no_plots, "OCL_ICD_VENDORS=" + folder_ / "bin", "OCL_ICD_FILENAMES="});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("CPU paths only"), HasSubstr("OpenCL")));
  EXPECT_THAT(
      outcome.out,
      AllOf(HasSubstr("LPCNet, 1 stream: cannot tell, since no GPU"),
            testing::ContainsRegex("gru_b input +48x512 +16,000( +~?[0-9.]+ [nµm]+s){2,3}\n")));

  const fs::path out = *fs::directory_iterator(folder_ / "results");
  EXPECT_THAT(out.filename().string(), testing::MatchesRegex("[a-z0-9-]+-none"));
  for (const char* file : {"profile.json", "report.md"}) EXPECT_TRUE(fs::exists(out / file));
  EXPECT_FALSE(fs::exists(out / "results.partial.json"));
  const std::string text = contents(out / "results.json");
  EXPECT_THAT(text, AllOf(Not(HasSubstr("host_name")), Not(HasSubstr("\"/")),
                          Not(HasSubstr("cpu_eigen/"))));
  const json results = json::parse(text);
  for (const json& row : results.at("benchmarks")) {
    // What compare.py needs.
    for (const char* key : {"name", "real_time", "cpu_time", "time_unit"})
      ASSERT_TRUE(row.contains(key));
  }
}

#if BREAKEVEN_OPENCL
TEST_F(Run, EachDeviceGetsItsOwnFolderAndAComparison) {
  // PoCL shows two devices where it is asked to.
  const Outcome outcome = run_program({folder_ / "bin/breakeven", "run", "--quick", "--seconds=100",
                                       "--device=all", "-o", folder_ / "out"},
                                      {no_plots, "POCL_DEVICES=pthread pthread"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  std::size_t devices = 0;
  for (const auto& entry : fs::directory_iterator(folder_ / "out")) {
    if (!entry.is_directory()) continue;
    ++devices;
    EXPECT_THAT(outcome.out, HasSubstr(entry.path().filename().string() + ": "));
  }
  ASSERT_GE(devices, 1U) << outcome.err;
  if (devices == 1) GTEST_SKIP() << "this machine has one device, and no PoCL";
  EXPECT_TRUE(fs::exists(folder_ / "out/report.md"));
}
#endif

}  // namespace
}  // namespace breakeven::test
