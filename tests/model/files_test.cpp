// profile.json, the exported header, and the commands as a user runs them.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "breakeven/error.h"
#include "kernels/cpu/paths.h"
#include "model/advise/crossovers.h"
#include "model/export/c_header.h"
#include "model/fit/fit.h"
#include "support/host.h"
#include "tests/model/machines.h"
#include "tests/support/program.h"
#include "workloads/lpcnet.h"

namespace breakeven::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::ThrowsMessage;

const std::string hostile_name = "a\"; */ ?\?/ \\ $FORMULA$ \xC3\xA9\n#error x";

const Profile& rich_profile() {
  static const Profile profile = [] {
    Results results = fake_results(
        discrete_card, {.paths = {"cpu_simd", "cpu_threads", "cl_copy", "cl_other"}, .shapes = 48});
    results.machine.device = hostile_name;
    put_case(results, matvec_case("cl_other", Shape::dense(1152, 128)), 1);
    return fit_profile(results);
  }();
  return profile;
}

TEST(ProfileFile, ReadsBackToTheSameAnswers) {
  const std::string text = profile_json(rich_profile());
  const Profile read = Profile::parse(text);
  EXPECT_EQ(profile_json(read), text);
  for (const Shape& shape : scattered_shapes(20, 3)) {
    const PathTime before = advise(rich_profile(), shape, {.reuse = 3}).best;
    const PathTime after = advise(read, shape, {.reuse = 3}).best;
    EXPECT_EQ(std::tie(after.path, after.time_us, after.high_us),
              std::tie(before.path, before.time_us, before.high_us));
  }
}

TEST(ProfileFile, ANumberThatRoundsToZeroFromBelowIsZero) {
  json stored = json::parse(profile_json(rich_profile()));
  const auto rewritten = [&](double pull, double counter) {
    stored["curves"][0].at("pulls")[0] = pull;
    stored["curves"][0].at("measured")[0].back() = counter;
    return profile_json(Profile::parse(stored.dump()));
  };
  EXPECT_EQ(rewritten(-5e-89, -0.0), rewritten(0, 0));
}

TEST(ProfileFile, OtherFilesAreRefusedByName) {
  const auto expect_refusal = [](const std::string& text, const std::string& cause) {
    EXPECT_THAT([&] { Profile::parse(text, "p.json"); },
                ThrowsMessage<InputError>(testing::AllOf(HasSubstr("p.json"), HasSubstr(cause))));
  };
  expect_refusal(R"({"format_version": 3})", "format_version 3, which is newer");
  expect_refusal(R"({"format_version": "1"})", "damaged");
  expect_refusal(R"({"format_version": 1})", "'machine' is missing");
  expect_refusal(R"({"benchmarks": []})", "it holds results");
  expect_refusal("[]", "not a profile");
  expect_refusal(std::string(100, '[') + std::string(100, ']'), "64");
}

TEST(ProfileFile, ADamagedOneIsRefusedOrGivesFiniteAnswers) {
  const json whole =
      json::parse(profile_json(fit_profile(fake_results(discrete_card, {.shapes = 8}))));
  const json replacements =
      json::parse(R"([null, true, 0, -1, 1e-300, 7, 1e9, 1e12, 1e300, "", "cpu_simd", [], {}])");
  EXPECT_TRUE(rc::check([&] {
    json damaged = whole;
    json* part = &damaged;
    do {
      const auto index = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, part->size()));
      part = &*std::next(part->begin(), static_cast<std::ptrdiff_t>(index));
    } while (part->is_structured() && !part->empty() && *rc::gen::inRange(0, 8) != 1);
    *part =
        replacements[*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, replacements.size()))];
    try {
      const Profile profile = Profile::parse(damaged.dump());
      for (const Shape& shape : {Shape::dense(1 << 20, 1 << 20), lpcnet_sparse_shape()}) {
        for (const PathTime& time : advise(profile, shape, {.reuse = 2}).paths) {
          RC_ASSERT(time.time_us > 0 && time.low_us <= time.high_us);
          RC_ASSERT(std::isfinite(time.high_us));
        }
        find_crossovers(profile, shape);
      }
    } catch (const InputError& error) {
      RC_ASSERT(std::string(error.what()).size() > 20U);
    }
  }));
}

TEST(ProfileFile, AnyResultsAreRefusedOrGiveOneThatReadsBack) {
  const auto one_of = [](auto... values) { return *rc::gen::element(values...); };
  EXPECT_TRUE(rc::check([&] {
    Results results;
    for (int count = one_of(12, 40, 120); count > 0; --count) {
      const int rows = one_of(1, 17, 512, 1 << 19);
      const int cols = one_of(1, 64, 1 << 19);
      const Shape shape = one_of(true, true, false) ? Shape::dense(rows, cols, one_of(rows, 1))
                                                    : Shape::sparse(rows, cols, one_of(1e-9, 0.5));
      const Case id = matvec_case(one_of(true, true, false) ? "cpu_a" : "cl_b",
                                  shape.with_batch(one_of(1, 1, 1 << 20)),
                                  one_of(Weights::once, Weights::once, Weights::each_call),
                                  one_of(Io::staged, Io::staged, Io::in_place));
      put_case(results, id, one_of(1e-300, 0.01, 1.0, 1.0, 30.0, 1e6, 1e300));
    }
    std::string text;
    try {
      text = profile_json(fit_profile(results));
    } catch (const InputError& error) {
      RC_SUCCEED_IF(std::string(error.what()).starts_with("too few cases"));
    }
    RC_ASSERT(profile_json(Profile::parse(text)) == text);
  }));
}

std::vector<Shape> shape_grid() {
  std::vector<Shape> shapes = lpcnet_shapes();
  for (const int rows : {1, 48, 300, 1152, 5000, 70000}) {
    for (const int cols : {2, 128, 700, 4096}) {
      for (const int batch : {1, 3, 16, 100, 5000}) {
        shapes.push_back(Shape::dense(rows, cols).with_batch(batch));
        shapes.push_back(Shape::dense(rows, cols, 3 * rows).with_batch(batch));
        shapes.push_back(Shape::sparse(rows, cols, 0.2).with_batch(batch));
      }
    }
  }
  return shapes;
}

// Returns how many shapes of the grid the header offloads.
int expect_header_agrees(const Profile& profile, const Usage& usage, bool as_c) {
  const ScratchFolder folder;
  folder.write("offload.h", c_header(profile, usage));
  std::string program = R"(#include "offload.h"
#include <stdio.h>
static void show(int rows, int cols, int stride, double density, int batch) {
  printf("%s %d\n", breakeven_best_path(rows, cols, stride, density, batch),
         breakeven_should_offload(rows, cols, stride, density, batch));
}
int main(void) {
  puts(BREAKEVEN_OFFLOAD_DEVICE);
)";
  for (const Shape& shape : shape_grid()) {
    program += fmt::format("show({}, {}, {}, {}, {});\n", shape.rows(), shape.cols(),
                           shape.stride(), shape.density(), shape.batch());
  }
  program += "return breakeven_should_offload(-1, 9000, 0, 0, 64);\n}\n";
  const Outcome compiled = run_program(
      {as_c ? BREAKEVEN_C_COMPILER : BREAKEVEN_CXX_COMPILER, as_c ? "-std=c99" : "-std=c++11",
       "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror",
       folder.write(as_c ? "main.c" : "main.cpp", program), "-o", folder / "main"});
  EXPECT_EQ(compiled.status, 0) << compiled.err;
  const Outcome ran = run_program({folder / "main"});
  EXPECT_EQ(ran.status, 0);
  EXPECT_THAT(ran.out, testing::StartsWith(profile.machine().device + "\n"));

  std::istringstream lines(ran.out.substr(profile.machine().device.size()));
  const Chooser chooser(profile, usage);
  int offloads = 0;
  for (const Shape& shape : shape_grid()) {
    std::string path;
    bool offload = false;
    lines >> path >> offload;
    const Advice advice = advise(profile, shape, usage);
    EXPECT_EQ(path, advice.best.path) << shape.text();
    EXPECT_EQ(offload, is_offload(advice.best.path)) << shape.text();
    EXPECT_EQ(chooser.choose(shape).path, advice.best.path) << shape.text();
    offloads += offload ? 1 : 0;
  }
  return offloads;
}

TEST(Export, AgreesWithAdviseAsCAndAsCpp) {
  const int persistent = expect_header_agrees(rich_profile(), {}, true);
  const int handed_over = expect_header_agrees(rich_profile(), {.reuse = 2, .cores = 1}, false);
  EXPECT_GT(handed_over, 20);
  EXPECT_GT(persistent, handed_over);
  EXPECT_LT(persistent, std::ssize(shape_grid()) - 20);
}

TEST(Export, NeverOffloadsToACpu) {
  Results results = fake_results(discrete_card, {.shapes = 24});
  results.machine.device_type = "cpu";
  EXPECT_EQ(expect_header_agrees(fit_profile(results), {}, true), 0);
}

class Commands : public testing::Test {
 protected:
  void SetUp() override {
    const Outcome fitted = run({"fit", results_, "-o", profile_});
    ASSERT_EQ(fitted.status, 0) << fitted.err;
    ASSERT_THAT(fitted.out, HasSubstr("GB/s"));
  }

  static Outcome run(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), built("breakeven"));
    return run_program(arguments);
  }

  Outcome ask(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"advise", "--profile", profile_});
    return run(arguments);
  }

  ScratchFolder folder_;
  std::string results_ =
      folder_.write("results.json", results_json(fake_results(discrete_card, {.shapes = 40})));
  std::string profile_ = folder_ / "profile.json";
};

TEST_F(Commands, AdviseOnAShape) {
  const json answer = json::parse(ask({"--rows", "1152", "--cols", "128", "--json"}).out);
  EXPECT_EQ(answer.at("verdict"), "cpu");
  EXPECT_EQ(answer.at("device_type"), "unknown");
  EXPECT_EQ(answer.at("best"), "cpu_simd");
  EXPECT_EQ(answer.at("paths").at(0).at("source"), "measured");
  EXPECT_TRUE(answer.at("break_even").at("batch").is_number_integer());
  EXPECT_TRUE(answer.at("break_even").at("reuse").is_null());
  EXPECT_EQ(answer.at("crossings").at("reuse"), json::array());
  EXPECT_EQ(answer.at("crossings").at("scale").at(0), answer.at("break_even").at("scale"));
  EXPECT_TRUE(answer.at("without_resident").is_null());
  EXPECT_THAT(ask({"--rows", "1152", "--cols", "128"}).out,
              testing::Not(HasSubstr("90% interval")));
  const std::string text = ask({"--rows", "1152", "--cols", "128", "--verbose"}).out;
  for (const char* part :
       {"stay on the CPU", "float32", "never", "upload", "was not tried", "90% interval"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST_F(Commands, AdviseAlsoAnswersWithoutThePersistentKernel) {
  Results results = fake_results(discrete_card, {.shapes = 40});
  put_case(results, matvec_case("cl_persistent", Shape::dense(1152, 128)), 2);
  folder_.write("results.json", results_json(results));
  SetUp();
  const json answer = json::parse(ask({"--rows", "1152", "--cols", "128", "--json"}).out);
  EXPECT_EQ(answer.at("verdict"), "offload");
  EXPECT_EQ(answer.at("break_even").at("batch"), 1);
  EXPECT_EQ(answer.at("without_resident").at("verdict"), "cpu");
  EXPECT_GT(answer.at("without_resident").at("break_even").at("batch"), 4);
  const Outcome launched = ask({"--rows", "1152", "--cols", "128", "--no-resident", "--json"});
  EXPECT_EQ(json::parse(launched.out).at("verdict"), "cpu");

  const Outcome with = run({"export", "--profile", profile_});
  EXPECT_THAT(with.err, HasSubstr("add --no-resident"));
  EXPECT_THAT(with.out, HasSubstr("\"cl_persistent\""));
  const Outcome without = run({"export", "--profile", profile_, "--no-resident"});
  EXPECT_EQ(without.err, "");
  EXPECT_THAT(without.out, testing::Not(HasSubstr("\"cl_persistent\"")));
}

TEST_F(Commands, AdviseOnAWorkload) {
  const std::string layers = folder_.write(
      "layers.csv", "name,rows,cols,calls_per_second\n\"a \"\"b\"\"\",4000,4000,10\nc,64,64,10\n");
  const json answer = json::parse(ask({"--workload", layers, "--json"}).out);
  EXPECT_EQ(answer.at("verdict"), "offload");
  EXPECT_EQ(answer.at("layers").at(0).at("name"), "a \"b\"");
  EXPECT_EQ(answer.at("layers").at(1).at("verdict"), "cpu");
  EXPECT_EQ(answer.at("layers").at(1).at("calls_per_second"), 10);
  const std::string text = ask({"--workload", "lpcnet", "--streams", "4", "--verbose"}).out;
  for (const char* part :
       {"dual_fc", "lower bound", "matrix products alone", "LPCNet, 4 streams: "}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST_F(Commands, ARunsFolderStandsForItsProfile) {
  const std::string folder = folder_ / ".";
  EXPECT_EQ(run({"advise", "--profile", folder, "--rows", "64", "--cols", "64"}).status, 0);
  const std::string before = contents(profile_);
  EXPECT_EQ(run({"export", "--profile", folder, "-o", profile_}).status, 2);
  EXPECT_EQ(contents(profile_), before);
}

TEST_F(Commands, AdviseFindsTheOneRunOfThisMachine) {
  const auto ask_here = [&] {
    return run_program(
        {"env", "-C", folder_.path(), built("breakeven"), "advise", "--workload=lpcnet"});
  };
  const auto store = [&](const std::string& name, const std::string& cpu) {
    Results results = fake_results(discrete_card, {.shapes = 8});
    results.machine = {.cpu = cpu, .instruction_set = best_instruction_set()};
    folder_.write("results/" + name + "/profile.json", profile_json(fit_profile(results)));
  };
  store("elsewhere", "Z80");
  EXPECT_THAT(ask_here().err, HasSubstr("no run of this machine"));
  store("mine", host_cpu_name());
  const Outcome found = ask_here();
  EXPECT_EQ(found.status, 0);
  EXPECT_EQ(found.err, "Using results/mine/profile.json\n");
  store("mine-too", host_cpu_name());
  const Outcome several = ask_here();
  EXPECT_EQ(several.status, 2);
  EXPECT_THAT(several.err, HasSubstr("--profile (results/mine, results/mine-too)"));
}

TEST_F(Commands, ValidateAndExport) {
  const json answer = json::parse(run({"validate", results_, "--json"}).out);
  for (const char* figure : {"median_error", "p90_error", "regret", "coverage"}) {
    EXPECT_THAT(answer.at(figure).get<double>(), testing::AllOf(testing::Ge(0), testing::Le(1)));
  }
  EXPECT_EQ(answer.at("cases"), 3 * 48);
  EXPECT_EQ(run({"export", "--profile", profile_, "-o", folder_ / "offload.h"}).status, 0);
  EXPECT_EQ(contents(folder_ / "offload.h"), c_header(Profile::load(profile_)));
}

TEST_F(Commands, BadUsageGetsItsCauseAndStatus2) {
  const auto expect_refusal = [](const Outcome& outcome, const std::string& cause) {
    EXPECT_EQ(outcome.status, 2) << cause;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  };
  expect_refusal(ask({"--rows", "4"}), "--cols");
  expect_refusal(ask({"--rows", "0", "--cols", "4"}), "rows must be at least 1");
  expect_refusal(ask({"--rows", "4", "--cols", "4", "--reuse", "0"}), "--reuse");
  expect_refusal(ask({"--rows", "4", "--cols", "4", "--stride", "4", "--density", "0.5"}),
                 "give one");
  expect_refusal(ask({"--workload", "lpcnet", "--batch", "4"}), "--streams");
  expect_refusal(ask({"--workload", "lpcnet", "--streams", "1000000000"}), "layer 5");
  const std::string before = contents(results_);
  expect_refusal(run({"fit", results_, "-o", results_}), "would replace the input");
  expect_refusal(run({"fit", folder_ / ".", "-o", results_}), "would replace the input");
  EXPECT_EQ(contents(results_), before);
}

}  // namespace
}  // namespace breakeven::test
