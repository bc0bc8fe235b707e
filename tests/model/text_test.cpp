// The printed verdict agrees with the figures beside it.
#include <gmock/gmock.h>

#include "model/fit/fit.h"
#include "report/answer.h"
#include "report/tables.h"
#include "report/words.h"
#include "support/input/text.h"
#include "tests/model/machines.h"

namespace breakeven::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// On 1152x128 one core takes 8 µs, all cores 2, the persistent kernel 4 and a launch 30.
Results contested_results() {
  Results results = fake_results(discrete_card, {.shapes = 24});
  for (const auto& [path, time_us] :
       {std::pair{"cpu_simd", 8}, {"cpu_threads", 2}, {"cl_persistent", 4}, {"cl_copy", 30}}) {
    put_case(results, matvec_case(path, Shape::dense(1152, 128)), time_us);
  }
  for (const int streams : {1, 64}) {
    const auto put = [&](const char* path, double time_us) {
      put_case(results, {.operation = Operation::lpcnet_frame, .path = path, .streams = streams},
               time_us);
    };
    put("cpu_simd", 500.0 * streams);
    put("cl_fused", 3200);
  }
  return results;
}

Wording answer_of(const Results& results, int streams = 1) {
  return workload_answer(Overview(fit_profile(results), {.streams = streams}));
}

TEST(Answer, AWholeFrameDecidesAndIsTheOnlyConclusion) {
  const Wording one = answer_of(contested_results());
  EXPECT_EQ(one.conclusion, "LPCNet, 1 stream: stay on the CPU.");
  EXPECT_THAT(
      one.reason,
      HasSubstr(
          "500 µs on one core, and 3.20 ms with the whole frame in one GPU kernel (6.4x slower)"));
  EXPECT_THAT(one.points.at(0), HasSubstr("the GPU wins from about 7 streams"));
  const Wording many = answer_of(contested_results(), 64);
  EXPECT_EQ(many.conclusion, "LPCNet, 64 streams: offload.");
  EXPECT_THAT(short_answer_text(many, ""), Not(HasSubstr("stay on the CPU")));
}

TEST(Answer, LeadsWithALaunchAndNamesThePersistentKernelSecond) {
  const Wording answer =
      shape_answer(fit_profile(contested_results()), Shape::dense(1152, 128), {.cores = 1});
  EXPECT_EQ(answer.conclusion, "1152x128, float32, 1 core: stay on the CPU.");
  EXPECT_THAT(answer.reason, Not(HasSubstr("persistent")));
  EXPECT_THAT(answer.points, Contains(AllOf(HasSubstr("persistent kernel"), HasSubstr("4.00 µs"),
                                            HasSubstr("2.0x faster"))));
  EXPECT_THAT(answer_of(fake_results(discrete_card, {.shapes = 24})).points,
              Contains(HasSubstr("was not tried")));
}

TEST(Answer, SaysYesOrNoToMainMemoryWithTheModeToUse) {
  const auto answer_where = [](double large_us) {
    Results results = fake_results(discrete_card, {.shapes = 8});
    for (const auto& [path, bytes, time_us] : {std::tuple("cl_copy", 4096, 20.0),
                                               {"cl_copy", 1 << 24, 2000.0},
                                               {"cl_host_ptr", 4096, 20.0},
                                               {"cl_host_ptr", 1 << 24, large_us}}) {
      put_case(results, {.operation = Operation::sharing, .path = path, .bytes = bytes}, time_us);
    }
    return memory_sentence(Overview(fit_profile(results), {}));
  };
  EXPECT_THAT(answer_where(21),
              HasSubstr("directly? Yes, with cl_host_ptr (CL_MEM_USE_HOST_PTR)."));
  EXPECT_THAT(answer_where(1900), HasSubstr("directly? No. Use cl_"));
  EXPECT_THAT(answer_where(150), HasSubstr("directly? Not known"));
}

TEST(Answer, ACpuDeviceNeverReadsAsAGpu) {
  Results results = contested_results();
  results.machine.device_type = "cpu";
  const std::string text = short_answer_text(answer_of(results, 64), "");
  EXPECT_THAT(text,
              AllOf(HasSubstr("no GPU was measured"), HasSubstr("The OpenCL device is a CPU")));
  EXPECT_THAT(text, Not(ContainsRegex("the GPU|: offload")));
}

TEST(Answer, KeepsTo25LinesAndSaysWhatItDropped) {
  Wording answer = answer_of(contested_results());
  answer.points.resize(40, std::string(50, 'x') + ' ' + std::string(60, 'y'));
  const std::string text = short_answer_text(answer, "More: --verbose");
  EXPECT_THAT(line_ends(text), AllOf(testing::Ge(24), testing::Le(25)));
  EXPECT_THAT(text, ContainsRegex("--verbose \\(and [0-9]+ more notes\\)\n$"));
}

TEST(Tables, ShowEveryTimeThatAVerdictRestsOn) {
  Page page;
  write_workload_tables(Overview(fit_profile(contested_results()), {}), page);
  EXPECT_THAT(
      page.text(),
      ContainsRegex(
          "1152x128 +100 .* 8.00 µs +2.00 µs +[0-9.]+ µs +cl_[a-z_]+ +4.00 µs +stay on the CPU\n"));
}

TEST(CrossoverText, GivesTheRangesThatPay) {
  const auto text = [](double break_even, std::vector<double> crossings) {
    const Crossover crossover{
        .measured = true, .break_even = break_even, .crossings = std::move(crossings)};
    return paying_text(crossover, rounded_as(crossover, "{0}"));
  };
  EXPECT_EQ(text(10, {10, 100, 700}), "from 10 until 100, and from 700");
  EXPECT_EQ(text(10, {10, 998, 1010}), "from 10");
  EXPECT_EQ(text(256, {4}), "from 4");
  EXPECT_EQ(text(1, {4}), "below 4");
  EXPECT_EQ(text(1, {}), "at every value tried");
}

TEST(CrossoverText, HasTheDigitsThatAreKnown) {
  const auto rounded = [](double slope, double value) {
    const auto lead = [&](double size) { return Lead{slope * std::log2(size / (value - 0.5))}; };
    const Crossover crossover = search_crossover({.to = 1e5, .lead = lead});
    return rounded_crossing(crossover, crossover.break_even.value());
  };
  EXPECT_EQ(rounded(1, 1888), 1900);
  EXPECT_EQ(rounded(1, 27), 27);
  EXPECT_EQ(rounded(0.2, 794), 800);
  EXPECT_EQ(rounded(0.2, 1380), 1500);
}

}  // namespace
}  // namespace breakeven::test
