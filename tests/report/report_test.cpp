// `breakeven report`, on results of a known law.
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <regex>
#include <set>

#include "breakeven/workload.h"
#include "report/html/document.h"
#include "report/page.h"
#include "report/words.h"
#include "tests/input/samples.h"
#include "tests/support/own_files.h"
#include "tests/support/program.h"

namespace breakeven::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::UnorderedElementsAre;

// The CPU does 10,000 multiply-adds a microsecond. An offload takes 20 us and then does 100,000, so
// it wins from 222,222 weights, which is 471 x 471. In int8, the work takes `int8_factor` of its
// time.
std::string law_results(const std::string& device_type, const std::string& device = "Test Card",
                        double copy_factor = 1, double int8_factor = 0) {
  std::vector<SampleRow> rows;
  const auto add = [&](const Case& id, double time_us) {
    if (device_type == "none" && is_offload(id.path)) return;
    const std::string time = fmt::format("{}", time_us * (id.path == "cl_copy" ? copy_factor : 1));
    rows.push_back({case_name(id), time, "us", time});
  };
  std::set<Shape> shapes;
  for (const Step& layer : lpcnet_workload().steps) shapes.insert(layer.shape);
  for (int side = 16; side <= 4096; side *= 2) shapes.insert(Shape::dense(side, side));
  for (const Shape& shape : shapes) {
    for (const int batch : {1, 8, 64}) {
      const auto work = static_cast<double>(shape.nonzeros() * batch);
      add(matvec_case("cpu_simd", shape.with_batch(batch)), work / 1e4);
      add(matvec_case("cl_copy", shape.with_batch(batch)), 20 + work / 1e5);
      if (int8_factor == 0) continue;
      const Shape narrow = shape.with_batch(batch).with_format(weight_format("int8"));
      add(matvec_case("cpu_simd", narrow), int8_factor * work / 1e4);
      add(matvec_case("cl_copy", narrow), 20 + int8_factor * work / 1e5);
    }
  }
  for (const int count : {1, 16, 256, 4096}) {
    add({.operation = Operation::lpcnet_frame, .path = "cpu_simd", .streams = count},
        1000.0 * count);
    add({.operation = Operation::lpcnet_frame, .path = "cl_fused", .streams = count},
        2000 + 8.0 * count);
    for (const auto operation : {Operation::transfer, Operation::sharing}) {
      add({.operation = operation, .path = "cl_copy", .bytes = count * 4096}, 10 + count);
      add({.operation = operation, .path = "cl_host_ptr", .bytes = count * 4096}, 10);
    }
  }
  return benchmark_json(rows, fmt::format(R"("cpu": "Test CPU", "device_type": "{}", "device": {})",
                                          device_type, nlohmann::json(device).dump()));
}

std::set<std::string> files_in(const fs::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

class Report : public testing::Test {
 protected:
  std::string run_folder(const std::string& name, const std::string& results) const {
    return fs::path(scratch_.write(name + "/results.json", results)).parent_path();
  }

  /// Runs with a shell script in place of Python.
  Outcome report_with(const std::string& script, std::vector<std::string> arguments) const {
    const std::string python = scratch_.write("python", "#!/bin/sh\n" + script + "\n");
    fs::permissions(python, fs::perms::owner_all);
    arguments.insert(arguments.begin(), {built("breakeven"), "report"});
    return run_program(arguments, {"BREAKEVEN_PYTHON=" + python});
  }

  /// The data of each plot, by name, without drawing.
  std::map<std::string, nlohmann::json> figures_of(const std::string& folder,
                                                   const std::string& workload = "lpcnet") const {
    EXPECT_EQ(report_with(R"(cat > "$0.json")", {folder, "--workload", workload}).status, 0);
    std::map<std::string, nlohmann::json> figures;
    for (const auto& figure : nlohmann::json::parse(contents(scratch_ / "python.json"))) {
      figures[figure["name"]] = figure["groups"][0]["panels"];
      figures[figure["name"]][0]["finding"] = figure["title"];
    }
    return figures;
  }

  /// Draws from a copy of the installation, whose script also checks that no labels overlap.
  Outcome report_checked(std::vector<std::string> arguments) const {
    const fs::path prefix = scratch_.path() / "moved prefix";
    const fs::path share = prefix / "share/breakeven";
    fs::create_directories(prefix / "bin");
    fs::create_directories(share);
    fs::copy(built("breakeven"), prefix / "bin");
    fs::create_symlink(built("../env"), prefix / "env");
    fs::copy(source_file("scripts/plots"), share / "plots");
    fs::copy(source_file("scripts/plot.py"), share / "real_plot.py");
    fs::copy(source_file("tests/report/checked_plot.py"), share / "plot.py");
    arguments.insert(arguments.begin(), {prefix / "bin/breakeven", "report"});
    return run_program(arguments);
  }

  ScratchFolder scratch_;
};

TEST_F(Report, SaysWhereOnlyRoundTripsSpeakForTheGpu) {
  const auto answer_of = [&](const std::string& results) {
    const std::string folder = run_folder("run", results);
    EXPECT_EQ(report_with("cat > /dev/null", {folder}).status, 0);
    return contents(folder + "/report.md");
  };
  const auto says_so = HasSubstr("Only a round trip for each layer has a time");
  const std::string results = law_results("gpu");
  EXPECT_THAT(answer_of(results), Not(says_so));
  EXPECT_THAT(answer_of(std::regex_replace(results, std::regex("cl_fused"), "cl_copy")), says_so);
}

TEST_F(Report, DrawsEveryPlotAndKeepsNamesAsText) {
  const std::string name = R"(<b>$\frac{$ *x* [a](b) | 層 )" + std::string(150, 'W');
  const std::string folder = run_folder("gpu $HOME", law_results("gpu", name));
  const std::string workload =
      scratch_.write("net.csv", "name,rows,cols\n" + name + ",2048,2048\n_a_,64,64\n");
  const Outcome outcome = report_checked({folder, "--svg", "--workload", workload});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  ASSERT_EQ(outcome.err, "");

  const std::string text = contents(folder + "/report.md");
  EXPECT_THAT(text, AllOf(HasSubstr("\n\n**net, 1 stream: offload.**"), Not(HasSubstr("LPCNet")),
                          HasSubstr("| \\_a\\_ | 64x64 |"),
                          HasSubstr(R"(| &lt;b&gt;\$\\frac{\$ \*x\* \[a\](b) \| 層 W)"),
                          Not(HasSubstr("<b>"))));
  for (const char* plot :
       {"streams", "workload", "size", "breakdown", "winner", "transfer", "validation"}) {
    EXPECT_THAT(text, HasSubstr(fmt::format("]({}.png)", plot)));
    EXPECT_TRUE(contents(fmt::format("{}/{}.png", folder, plot)).starts_with("\x89PNG")) << plot;
    EXPECT_THAT(contents(fmt::format("{}/{}.svg", folder, plot)), HasSubstr(R"($\frac{$)")) << plot;
  }
  EXPECT_EQ(files_in(folder).size(), 17U);
  for (const std::string& file : files_in(folder)) {
    EXPECT_EQ(contents(fs::path(folder) / file).find(scratch_.path()), std::string::npos) << file;
  }
}

TEST_F(Report, ComparesRunsSideBySide) {
  const std::string gpu = run_folder("gpu", law_results("gpu"));
  const Outcome outcome =
      report_checked({gpu, run_folder("pocl", law_results("cpu", "pthread")),
                      run_folder("bare", law_results("none", "")), "-o", scratch_ / "new/all"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(
      contents(scratch_ / "new/all/report.md"),
      AllOf(HasSubstr("|  | gpu | pocl | bare |"),
            HasSubstr("| verdict | stay on the CPU | cannot tell | cannot tell |"),
            HasSubstr("| conv2: CPU / offload | 4.92 µs / 20.5 µs | 4.92 µs / 20.5 µs | 4.92 µs / "
                      "not measured |"),
            HasSubstr("| modes that share memory | cl_host_ptr | cl_host_ptr | not measured |")));
  EXPECT_EQ(files_in(scratch_ / "new/all").size(), 9U);
  EXPECT_THAT(files_in(gpu), UnorderedElementsAre("results.json"));
}

TEST_F(Report, ShowsWhatTheLawSays) {
  const std::string folder = run_folder("gpu", law_results("gpu"));
  auto figures = figures_of(folder);
  const auto crossovers = figures["size"][0]["series"].end()[-2]["hollow_points"];
  ASSERT_EQ(crossovers.size(), 1U);
  EXPECT_NEAR(crossovers[0][0], 222222, 22222);
  EXPECT_EQ(figures["size"][0]["series"].end()[-3]["hollow_points"].size(), 0U);
  EXPECT_EQ(figures["size"][0]["series"].back()["points"].size(), 8U);
  EXPECT_THAT(figures["size"][0]["finding"].get<std::string>(),
              testing::ContainsRegex("the break-even is about 4[678]0x4[678]0"));
  EXPECT_EQ(figures["layers"][0]["finding"], "Call by call, the GPU wins none of the 8 shapes");
  EXPECT_NEAR(figures["layers"][0]["series"][0]["points"].back()[0], 128 * 128 / 1e4, 1e-3);
  EXPECT_NEAR(figures["breakdown"][0]["areas"][0]["boxes"][0][1], 100 * 20 / 20.44, 2);
  for (const auto& area : figures["winner"][0]["areas"]) {
    for (const auto& box : area["boxes"]) {
      const auto work = [&](int x, int y) { return box[x].get<double>() * box[y].get<double>(); };
      EXPECT_TRUE(area["label"] != "CPU wins" || work(1, 2) < 1.3 * 222222) << box;
      EXPECT_TRUE(area["label"] != "GPU wins" || work(0, 3) > 222222 / 1.3) << box;
    }
  }
  EXPECT_THAT(figures["transfer"].dump(),
              AllOf(HasSubstr("(CL_MEM_USE_HOST_PTR): shared"), HasSubstr("(plain copies): copied"),
                    HasSubstr("directly? Yes, with cl_host_ptr")));
  EXPECT_THAT(
      contents(folder + "/report.md"),
      AllOf(testing::StartsWith(
                "# breakeven: Test CPU with Test Card\n\n**LPCNet, 1 stream: stay on the CPU.**"),
            testing::ContainsRegex(
                "about 1,000 \\([^)]*\\) on the GPU, and about 10 \\([^)]*\\) on one core")));
}

TEST_F(Report, PlotsTheWorkloadsFormatAndTabulatesEvery) {
  const std::string folder = run_folder("gpu", law_results("gpu", "Test Card", 1, 0.25));
  auto figures = figures_of(folder, "fargan");
  EXPECT_THAT(figures["size"][0]["finding"].get<std::string>(),
              testing::ContainsRegex("One int8 matrix: the break-even is about 9[2-6]0x"));
  EXPECT_NEAR(figures["size"][0]["series"][1]["points"].back()[1], 0.25 * 4096 * 4096 / 1e4, 0.1);
  EXPECT_THAT(contents(folder + "/report.md"),
              AllOf(HasSubstr("| float32 | 6.55 µs | 20.7 µs | 419 µs |"),
                    HasSubstr("| int8 | 1.64 µs | 20.2 µs | 105 µs |"),
                    HasSubstr("| rnnoise | stay on the CPU | about")));
  const std::string slower = run_folder("slower", law_results("gpu", "Test Card", 1, 0.5));
  EXPECT_THAT(report_with("cat > /dev/null", {folder, slower, "-o", scratch_ / "both"}).out,
              testing::ContainsRegex("cpu_simd int8 +slower +2.00x"));
}

TEST_F(Report, AsksForTheWorkloadThatOlderResultsDoNotName) {
  const std::string folder = run_folder("gpu", law_results("gpu"));
  scratch_.write("gpu/workload.png", "");
  const std::string before = contents(scratch_.write("gpu/report.md", "About my network."));
  const Outcome refused = report_with("cat > /dev/null", {folder});
  EXPECT_EQ(refused.status, 2);
  EXPECT_THAT(refused.err, HasSubstr("give it with --workload"));
  EXPECT_EQ(contents(folder + "/report.md"), before);
}

TEST_F(Report, TakesTheOptionsOfAdviseAndOpensWithItsAnswer) {
  const std::string folder = run_folder("gpu", law_results("gpu"));
  const Outcome reported =
      report_with("cat > /dev/null", {folder, "--streams", "256", "--cores=1"});
  EXPECT_THAT(contents(folder + "/report.md"),
              HasSubstr("\n\n**LPCNet, 256 streams, 1 core: offload.** "));
  const std::string profile = scratch_ / "profile.json";
  ASSERT_EQ(run_program({built("breakeven"), "fit", folder, "-o", profile}).status, 0);
  const std::string advised = run_program({built("breakeven"), "advise", "--profile", profile,
                                           "--workload=lpcnet", "--streams=256", "--cores=1"})
                                  .out;
  EXPECT_THAT(reported.out,
              testing::StartsWith(advised.substr(0, advised.rfind("All the tables"))));
}

TEST_F(Report, ListsWhatChangedFirstWithItsInterval) {
  const std::string before = run_folder("old/run", law_results("gpu"));
  const std::string after = run_folder("new/run", law_results("gpu", "Test Card", 2));
  const Outcome outcome =
      report_with("cat > /dev/null", {before, after + "/", "-o", scratch_ / "both"});
  EXPECT_THAT(outcome.out, HasSubstr("cl_copy changed"));
  EXPECT_THAT(
      contents(scratch_ / "both/report.md"),
      AllOf(testing::ContainsRegex("time in new/run / time in old/run .*\n[- |]+\n. cl_copy . "
                                   "slower . 2.00x . 1.[89][0-9] to 2.[12][0-9] "),
            HasSubstr("| cpu_simd | within noise | 1.00x |")));
}

TEST_F(Report, CallsNoOtherDeviceAGpu) {
  for (const char* type : {"cpu", "accelerator"}) {
    const std::string folder = run_folder(type, law_results(type, "A device"));
    for (const auto& [name, panels] : figures_of(folder))
      EXPECT_THAT(panels.dump(), Not(HasSubstr("GPU"))) << name;
    EXPECT_THAT(contents(folder + "/report.md"),
                AllOf(HasSubstr("no GPU was measured for it.**"), Not(HasSubstr("the GPU"))));
  }
}

TEST_F(Report, WithoutADeviceRemovesOnlyItsOwnStalePlots) {
  const std::string folder = run_folder("bare", law_results("none", ""));
  scratch_.write("bare/report.md", old_report("winner"));
  scratch_.write("bare/winner.png", old_plot);
  scratch_.write("bare/transfer.png", "the user's own");
  EXPECT_THAT(figures_of(folder),
              UnorderedElementsAre(testing::Key("layers"), testing::Key("size"),
                                   testing::Key("streams"), testing::Key("validation")));
  EXPECT_THAT(files_in(folder),
              UnorderedElementsAre("results.json", "report.md", "report.html", "transfer.png"));
  EXPECT_THAT(contents(folder + "/report.md"),
              AllOf(HasSubstr("no GPU was measured for it.**"), Not(HasSubstr("winner.png"))));
}

TEST_F(Report, WithoutMatplotlibWritesTheTextAndSaysWhatToInstall) {
  const std::string folder = run_folder("gpu", law_results("gpu"));
  scratch_.write("hidden/matplotlib.py", "raise ImportError\n");
  const Outcome outcome =
      run_program({built("breakeven"), "report", folder}, {"PYTHONPATH=" + scratch_ / "hidden"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("python3-matplotlib"));
  EXPECT_THAT(
      contents(folder + "/report.md"),
      AllOf(HasSubstr("python3-matplotlib"), HasSubstr("| conv1 |"), Not(HasSubstr(".png"))));
}

TEST_F(Report, AFailedPlotKeepsTheTextAndExitsWith1) {
  const std::string folder = run_folder("gpu", law_results("gpu"));
  const Outcome outcome = report_with(R"(echo "no space on $3" >&2; exit 4)", {folder});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("no space on " + folder));
  EXPECT_THAT(contents(folder + "/report.md"),
              AllOf(HasSubstr("| conv1 |"), Not(HasSubstr(folder))));
  EXPECT_THAT(
      contents(folder + "/report.html"),
      AllOf(HasSubstr("<td>conv1"), HasSubstr("The plots are missing"), Not(HasSubstr(folder))));
}

TEST_F(Report, BadResultsLeaveAnEarlierReportAlone) {
  const std::string folder = run_folder("few", benchmark_json({{dense_name(16), "1"}}));
  scratch_.write("few/report.md", "earlier");
  for (const std::string& given : {folder, scratch_ / "missing"}) {
    const Outcome outcome = report_with("exit 0", {given});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(given));
  }
  EXPECT_EQ(contents(folder + "/report.md"), "earlier");
}

TEST(Pictures, AreEncodedWhateverTheirLength) {
  EXPECT_EQ(base64("\xFF\xFE\xFD"), "//79");
  EXPECT_EQ(base64("abcd"), "YWJjZA==");
  EXPECT_EQ(base64("abcde"), "YWJjZGU=");
}

TEST(Names, AreShortenedBetweenCharacters) {
  EXPECT_EQ(shortened("層層層", 3), "層層層");
  EXPECT_EQ(shortened("層層層層", 3), "層層…");
}

TEST(Names, StartNoBlockOrLinkInMarkdown) {
  Page page(Page::Format::markdown);
  page.bullets({"1. a", "- b", "# c\n# d", "http://e www.f g@h", "cpu_simd, 1.5 µs"});
  EXPECT_EQ(page.text(),
            "- 1\\. a\n- \\- b\n- \\# c \\# d\n- http\\://e www\\.f g\\@h\n- cpu_simd, 1.5 µs\n");
}

}  // namespace
}  // namespace breakeven::test
