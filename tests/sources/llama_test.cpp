// breakeven time-model for a GGUF file, against a stand-in for llama-bench.
#include "tests/sources/sources.h"

namespace breakeven::test {
namespace {

class Llama : public SourceTest {
 protected:
  Outcome time_gguf(const std::string& manner, const Words& flags = {}) {
    std::filesystem::copy(source_file("tests/sources/llama-bench.sh"), folder / "llama-bench",
                          std::filesystem::copy_options::skip_existing);
    return ask({"time-model", folder.write("a $(model).gguf", "GGUF"), "--llama-bench",
                folder / "llama-bench"},
               flags, {"LLAMA=" + manner, manner == "hang" ? "BREAKEVEN_HANG_SECONDS=0.5" : "A=1"});
  }
  [[nodiscard]] std::string starts() const { return contents(folder / "llama-bench.starts"); }
};

TEST_F(Llama, FindsTheThresholdInTwoStarts) {
  const Outcome outcome = time_gguf("", {"--", "-ngl", "20", "-ot", "a;b $x"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("expected to take"));
  EXPECT_EQ(answer["verdict"], "depends");
  EXPECT_NEAR(answer["min_batch"], 100, 1);
  EXPECT_NEAR(answer["default_slowdown"], 93.2 / 32, 0.01);
  EXPECT_THAT(next_step(), testing::ContainsRegex("Set GGML_OP_OFFLOAD_MIN_BATCH=10[01].$"));
  EXPECT_EQ(std::ranges::count(starts(), '\n'), 2);
  EXPECT_THAT(starts(), HasSubstr("-ngl 20 -ot a;b $x\n"));
  EXPECT_THAT(
      run_program({built("breakeven"), "report", folder / "out"}, {"BREAKEVEN_PYTHON=false"}).out,
      HasSubstr(answer["text"].get<std::string>()));
}

TEST_F(Llama, IsNotMisledByASlowFirstStart) {
  time_gguf("cold");
  EXPECT_NEAR(answer["min_batch"], 100, 10);
}

TEST_F(Llama, PassesOverANarrowWindowAndTurnsOffWhatNeverWins) {
  time_gguf("window");
  EXPECT_EQ(answer["crossings"]["n"].size(), 3U);
  EXPECT_NEAR(answer["min_batch"], 100, 1);
  time_gguf("never", {"--sizes", "2..2048", "--quick"});
  EXPECT_EQ(answer["verdict"], "cpu");
  EXPECT_EQ(answer["min_batch"], 2049);
}

TEST_F(Llama, SaysWhereTheSettingHasNoEffect) {
  for (const auto& [manner, flags, why] : {std::tuple{"old", Words{}, "older build"},
                                           {"no_gpu", {}, "finds no GPU"},
                                           {"opencl", {}, "OpenCL"},
                                           {"", {"--", "-ngl", "99"}, "every layer"}}) {
    EXPECT_EQ(time_gguf(manner, flags).status, 0) << manner;
    EXPECT_THAT(next_step(), AllOf(HasSubstr("has no effect"), HasSubstr(why)));
    EXPECT_FALSE(answer.contains("min_batch"));
  }
  time_gguf("software");
  EXPECT_EQ(answer["verdict"], "no_gpu");
  EXPECT_FALSE(answer.contains("min_batch"));
}

TEST_F(Llama, KeepsTheFinishedSizesAfterAFault) {
  for (const auto& [manner, message] : {std::pair{"crash", "llama-bench crashed"},
                                        {"hang", "llama-bench hung"},
                                        {"interrupt", "interrupted"}}) {
    expect_message(time_gguf(manner), 1, message);
    EXPECT_EQ(answer["sizes"].back()["n"], 32) << manner;
  }
  expect_message(time_gguf("no_model"), 2, "failed to load model");
}

TEST_F(Llama, RefusesWhatWouldSpoilTheComparison) {
  expect_message(time_gguf("", {"--", "-ub", "64"}), 2, "--sizes");
  expect_message(time_gguf("", {"--sizes", "1..8"}), 2, "2 to 64K");
  expect_message(time_gguf("", {"--over", "batch"}), 2, "only with an ONNX model");
  expect_message(ask({"time-model", folder / "none.gguf"}, {}), 2, "cannot read the model");
  expect_message(
      ask({"time-model", folder.write("m.gguf", ""), "--llama-bench", folder / "none"}, {}), 2,
      "install llama.cpp");
}

}  // namespace
}  // namespace breakeven::test
