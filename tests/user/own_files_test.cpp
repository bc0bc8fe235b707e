// No command replaces or moves a file that breakeven did not write.
#include "support/own_files.h"

#include <gmock/gmock.h>

#include <map>

#include "tests/support/device.h"
#include "tests/support/own_files.h"
#include "tests/support/program.h"

namespace breakeven::test {
namespace {

class StrangersFiles : public testing::Test {
 protected:
  using Words = std::vector<std::string>;

  static std::map<std::string, std::string> files_under(const ScratchFolder& folder) {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
      if (entry.is_regular_file()) files[entry.path()] = contents(entry.path());
    }
    return files;
  }

  static Outcome run_in(const ScratchFolder& folder, Words command,
                        const std::string& python = "false") {
    command[0] = built(command[0]);
    command.insert(command.begin(), {"env", "-C", folder.path()});
    return run_program(command, {"BREAKEVEN_PYTHON=" + python});
  }

  // Each name alone, and then all of them, stop the command and stay as they are.
  static void expect_kept(const Words& command, const Words& names, bool earlier_run = false) {
    const std::map<std::string, std::string> look_alikes = {
        {".json", R"({"context": {"num_cpus": 2}, "benchmarks": []})"},
        {".md", "# My report\n\n![Mine](size.png)\n\n| a | table |\n"},
        {".png", old_plot},
        {".svg", old_plot},
        {".csv", "name,rows,cols,batch,count,dtype,calls_per_pass\nmine,4,4,1,1,float32,1\n"}};
    for (std::size_t only = 0; only <= names.size(); ++only) {
      if (only == 1 && names.size() == 1) break;
      const ScratchFolder folder;
      if (earlier_run) folder.write("results.json", old_results("earlier"));
      for (std::size_t i = 0; i < names.size(); ++i) {
        const auto found = look_alikes.find(std::filesystem::path(names[i]).extension());
        if (i == only || only == names.size())
          folder.write(names[i], found != look_alikes.end() ? found->second : "mine");
      }
      const auto before = files_under(folder);
      const Outcome outcome = run_in(folder, command);
      EXPECT_EQ(outcome.status, 2) << outcome.err;
      const std::string name = only < names.size() ? names[only] : "";
      EXPECT_THAT(outcome.err, testing::HasSubstr(name + " is in the way"));
      EXPECT_EQ(files_under(folder), before) << name;
    }
  }

  const ScratchFolder inputs_;
  // The stored run has no sparse layer, and so no plots for LPCNet.
  const std::string workload_ = "--workload=" + inputs_.write("w.csv", "rows,cols\n64,64\n");
  const std::string stored_ = source_file("tests/model/format_2");
};

TEST_F(StrangersFiles, Run) {
  const Words run = {"breakeven", "run", "--quick", "--device=none", "-o", "."};
  expect_kept(run, {"results.json", "results.partial.json", "profile.json", "report.md",
                    "report.html", "size.png"});
  expect_kept(run, {"previous/notes.txt", "previous/results.json", "incomplete"}, true);
}

TEST_F(StrangersFiles, Report) {
  expect_kept({"breakeven", "report", stored_, workload_, "--svg", "-o", "."},
              {"report.md", "report.html", "size.png", "size.svg"});
}

TEST_F(StrangersFiles, TimeKernel) {
  if (!test_device()) GTEST_SKIP() << "there is no OpenCL device";
  expect_kept({"breakeven", "time-kernel", source_file("examples/saxpy/saxpy.cl"),
               source_file("examples/saxpy/saxpy.c"), "--value", "a=2", "--sizes=64", "-o", "."},
              {"results.json", "report.md", "report.html", "kernel.png"});
}

TEST_F(StrangersFiles, OtherSourcesOfTimes) {
  const std::string rows = inputs_.write(
      "rows.csv", "name,iterations,real_time,cpu_time,time_unit\na/1,1,1,1,us\nb/1,1,1,1,us\n");
  for (const Words& command :
       {Words{"breakeven", "crossover", rows, "--cpu=a", "--gpu=b", "-o", "."},
        {"breakeven", "time-model", inputs_.write("m.gguf", "GGUF"), "-o", "."},
        {"breakeven", "time-python", "work.py", "-o", "."},
        {"breakeven", "time-model", inputs_.write("m.onnx", ""), "-o", "."}})
    expect_kept(command, {"results.json", "report.md", "report.html", "kernel.png"});
}

TEST_F(StrangersFiles, Fit) { expect_kept({"breakeven", "fit", stored_}, {"profile.json"}); }

TEST_F(StrangersFiles, Export) {
  expect_kept({"breakeven", "export", "--profile", stored_, "-o", "offload.h"}, {"offload.h"});
}

TEST_F(StrangersFiles, Ratios) {
  expect_kept({"breakeven", "ratios", "--device=none", "-o", "peers.json"}, {"peers.json"});
  expect_kept({"breakeven", "ratios", "--device=none", "-o", "results.json"},
              {"results.json.partial"}, true);
}

TEST_F(StrangersFiles, Bench) {
  Words bench = {"bench",
                 "--device=none",
                 "--shape=16x16",
                 "--benchmark_filter=sgemv.*cpu_simd",
                 "--benchmark_min_time=1x",
                 "--benchmark_out=out.json"};
  expect_kept(bench, {"out.json"});
  const ScratchFolder folder;
  for (const char* format : {"json", "csv", "console", "json"}) {
    bench.push_back(std::string("--benchmark_out_format=") + format);
    EXPECT_EQ(run_in(folder, bench).status, 0) << format;
    bench.pop_back();
  }
}

TEST_F(StrangersFiles, OursAreReplacedUntilTheyAreEdited) {
  const std::pair<Words, std::string> commands[] = {
      {{"breakeven", "export", "--profile", stored_, "-o", "offload.h"}, "offload.h"},
      {{"breakeven", "report", stored_, workload_, "-o", "."}, "report.md"},
      {{"breakeven", "report", stored_, workload_, "-o", "."}, "report.html"}};
  for (auto [command, name] : commands) {
    const ScratchFolder folder;
    ASSERT_EQ(run_in(folder, command).status, 0);
    const std::string first = contents(folder / name);
    command.emplace_back(name.starts_with("report") ? "--streams=2" : "--cores=1");
    ASSERT_EQ(run_in(folder, command).status, 0);
    EXPECT_NE(contents(folder / name), first);
    for (const std::string& edited : {first + "A note\n", std::string(first).insert(40, "!")}) {
      folder.write(name, edited);
      EXPECT_EQ(run_in(folder, command).status, 2);
      EXPECT_EQ(contents(folder / name), edited);
    }
  }
}

TEST_F(StrangersFiles, APlotIsOursOnlyUnderTheNameThatWeGaveIt) {
  const ScratchFolder folder;
  const Outcome drawn =
      run_in(folder, {"breakeven", "report", stored_, workload_, "--svg", "-o", "."}, "");
  if (drawn.err.find("matplotlib") != std::string::npos) GTEST_SKIP() << drawn.err;
  for (const char* name : {"report.md", "report.html", "size.png", "size.svg"})
    EXPECT_TRUE(is_own_file(folder / name)) << name;
  EXPECT_FALSE(is_own_file(folder.write("copy.png", contents(folder / "size.png"))));
  EXPECT_FALSE(is_own_file(folder.write("size.png", old_plot)));
}

TEST_F(StrangersFiles, StoredResultsAndProfilesAreOurs) {
  for (const char* name : {"format_1/results.json", "format_1/profile.json",
                           "format_2/results.json", "format_2/profile.json"})
    EXPECT_TRUE(is_own_file(source_file(std::string("tests/model/") + name))) << name;
}

}  // namespace
}  // namespace breakeven::test
