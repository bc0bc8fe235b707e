// profile.json, and the commands as a user runs them.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "breakeven/error.h"
#include "cases/lpcnet.h"
#include "kernels/cpu/instruction_set.h"
#include "model/advise/crossovers.h"
#include "model/export/c_header.h"
#include "model/fit/fit.h"
#include "support/host.h"
#include "tests/model/machines.h"
#include "tests/support/program.h"

namespace breakeven::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::ThrowsMessage;

const Profile& rich_profile() {
  static const Profile profile = [] {
    Results results =
        fake_results(discrete_card, {.paths = {"cpu_simd", "cpu_threads", "cl_copy", "cl_other"},
                                     .shapes = 48,
                                     .other_formats = {{"int8", 16}, {"bfloat16", 8}}});
    results.machine.device = "a\"; \\ \xC3\xA9";
    put_case(results, matvec_case("cl_other", Shape::dense(1152, 128)), 1);
    return fit_profile(results);
  }();
  return profile;
}

TEST(ProfileFile, ReadsBackToTheSameAnswers) {
  const std::string text = profile_json(rich_profile());
  const Profile read = Profile::parse(text);
  EXPECT_EQ(profile_json(read), text);
  std::vector<Shape> shapes = scattered_shapes(20, 3);
  for (const Shape& shape : scattered_shapes(8, 3, true, weight_format("int8")))
    shapes.push_back(shape);
  for (const Shape& shape : shapes) {
    const PathTime before = advise(rich_profile(), shape, {.reuse = 3}).best;
    const PathTime after = advise(read, shape, {.reuse = 3}).best;
    EXPECT_EQ(std::tie(after.path, after.time_us, after.high_us),
              std::tie(before.path, before.time_us, before.high_us));
  }
}

TEST(ProfileFile, AnUnknownWeightFormatIsRefused) {
  json stored = json::parse(profile_json(rich_profile()));
  EXPECT_EQ(stored.at("format_version"), 3);
  stored["curves"][0]["dtype"] = "int4";
  EXPECT_THAT([&] { Profile::parse(stored.dump()); },
              ThrowsMessage<InputError>(HasSubstr("no weight type 'int4'")));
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
  expect_refusal(R"({"format_version": 4})", "format_version 4, which is newer");
  expect_refusal(R"({"format_version": "1"})", "damaged");
  expect_refusal(R"({"format_version": 1})", "'machine' is missing");
  expect_refusal(R"({"benchmarks": []})", "it holds results");
  expect_refusal("[]", "not a profile");
  expect_refusal(std::string(100, '[') + std::string(100, ']'), "64");
}

TEST(ProfileFile, ADamagedOneIsRefusedOrGivesFiniteAnswers) {
  const json whole = json::parse(profile_json(
      fit_profile(fake_results(discrete_card, {.shapes = 8, .other_formats = {{"int8", 4}}}))));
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
      for (const Shape& shape : {Shape::dense(1 << 20, 1 << 20), lpcnet_sparse_shape(),
                                 Shape::dense(900, 70).with_format(weight_format("int8"))}) {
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
      const bool may_be_int8 = shape.is_sparse() || shape.stride() == rows;
      const WeightFormat& format =
          weight_format(one_of("float32", may_be_int8 ? "int8" : "float16"));
      const Case id = matvec_case(one_of(true, true, false) ? "cpu_a" : "cl_b",
                                  shape.with_batch(one_of(1, 1, 1 << 20)).with_format(format),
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
  EXPECT_TRUE(answer.at("with_persistent").is_null());
  EXPECT_THAT(ask({"--rows", "1152", "--cols", "128"}).out,
              testing::Not(HasSubstr("90% interval")));
  const std::string text = ask({"--rows", "1152", "--cols", "128", "--verbose"}).out;
  for (const char* part :
       {"stay on the CPU", "float32", "never", "upload", "was not tried", "90% interval"}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST_F(Commands, AdviseAnswersForALaunchAndAlsoWithThePersistentKernel) {
  Results results = fake_results(discrete_card, {.shapes = 40});
  put_case(results, matvec_case("cl_persistent", Shape::dense(1152, 128)), 2);
  folder_.write("results.json", results_json(results));
  SetUp();
  const json answer = json::parse(ask({"--rows", "1152", "--cols", "128", "--json"}).out);
  EXPECT_EQ(answer.at("verdict"), "cpu");
  EXPECT_GT(answer.at("break_even").at("batch"), 4);
  EXPECT_EQ(answer.at("with_persistent").at("verdict"), "offload");
  EXPECT_EQ(answer.at("with_persistent").at("break_even").at("batch"), 1);
  const Outcome launched = ask({"--rows", "1152", "--cols", "128", "--no-resident", "--json"});
  EXPECT_TRUE(json::parse(launched.out).at("with_persistent").is_null());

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
  EXPECT_EQ(answer.at("network").at("period_us"), 100000);
  EXPECT_EQ(answer.at("network").at("upload_bytes"), 4 * 4000);
  EXPECT_EQ(answer.at("network").at("download_bytes"), 4 * 64);
  const json longer = json::parse(ask({"--workload", layers, "--period", "1s", "--json"}).out);
  EXPECT_EQ(longer.at("network").at("upload_bytes"), 10 * 4 * 4000);
  EXPECT_THAT(longer.at("assumed").dump(), testing::Not(HasSubstr("--period")));
  const std::string text = ask({"--workload", "lpcnet", "--streams", "4", "--verbose"}).out;
  for (const char* part : {"dual_fc", "all layers in order", "Left out: ", "LPCNet, 4 streams: "}) {
    EXPECT_THAT(text, HasSubstr(part));
  }
}

TEST_F(Commands, AnswerForTheTypeThatIsAskedOrSayHowToMeasureIt) {
  folder_.write(
      "results.json",
      results_json(fake_results(
          discrete_card, {.shapes = 24, .each_call = false, .other_formats = {{"int8", 16}}})));
  SetUp();
  const json shape = json::parse(
      ask({"--rows=1152", "--cols=384", "--density=0.1", "--dtype=int8", "--json"}).out);
  EXPECT_EQ(shape.at("dtype"), "int8");
  EXPECT_EQ(shape.at("block"), "8x4");
  EXPECT_NE(shape.at("paths").at(0).at("source"), "measured") << "only its float32 twin was";
  const json mixed = json::parse(ask({"--workload=fargan", "--json"}).out);
  EXPECT_EQ(mixed.at("dtype"), "mixed");
  EXPECT_EQ(mixed.at("dtypes"), json({"int8", "float32"}));
  EXPECT_EQ(mixed.at("layers").at(1).at("dtype"), "int8");
  EXPECT_THAT(mixed.at("assumed").dump(), HasSubstr("training and export code"));
  EXPECT_THAT(ask({"--workload=lpcnet", "--dtype=int8"}).out,
              HasSubstr("lpcnet in int8, 1 stream"));
  EXPECT_EQ(
      json::parse(run({"validate", results_, "--json"}).out).at("dtypes").at("int8").at("cases"),
      2 * 16);
  EXPECT_THAT(run({"export", "--profile", profile_, "--dtype=int8"}).out,
              HasSubstr("BREAKEVEN_OFFLOAD_DTYPE \"int8\""));

  for (const Outcome& lacking : {ask({"--rows=64", "--cols=64", "--dtype=float16"}),
                                 ask({"--workload=distilgpt2", "--dtype=float16"}),
                                 run({"export", "--profile", profile_, "--dtype=float16"})}) {
    EXPECT_EQ(lacking.status, 2);
    EXPECT_THAT(lacking.err, HasSubstr("'breakeven run --dtype float16'"));
  }
  EXPECT_THAT(ask({"--rows=64", "--cols=64", "--dtype=int4"}).err,
              HasSubstr("no weight type 'int4'"));
  EXPECT_THAT(ask({"--workload=rnnoise_little", "--dtype=float16"}).err,
              HasSubstr("(gru1 input): float16 weights cannot be sparse"));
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
    results.machine = {.cpu = cpu, .instruction_set = set_name(best_set())};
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
  EXPECT_TRUE(contents(folder_ / "offload.h").starts_with(c_header(Profile::load(profile_))));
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
  expect_refusal(ask({"--workload", "lpcnet", "--period", "10"}), "with its unit");
  expect_refusal(ask({"--rows", "4", "--cols", "4", "--period", "1ms"}), "goes with --workload");
  const std::string before = contents(results_);
  expect_refusal(run({"fit", results_, "-o", results_}), "is not a profile");
  expect_refusal(run({"fit", folder_ / ".", "-o", results_}), "is not a profile");
  EXPECT_EQ(contents(results_), before);
}

}  // namespace
}  // namespace breakeven::test
