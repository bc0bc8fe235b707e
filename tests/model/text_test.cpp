// The printed verdict agrees with the figures beside it.
#include <gmock/gmock.h>

#include "model/advise/search.h"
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
  return workload_wording(Overview(fit_profile(results), {.streams = streams}));
}

TEST(Answer, AWholeFrameDecidesAndIsTheOnlyConclusion) {
  const Wording one = answer_of(contested_results());
  EXPECT_EQ(one.conclusion, "LPCNet, 1 stream: stay on the CPU.");
  EXPECT_THAT(
      one.reason,
      HasSubstr(
          "500 µs on one core, and 3.20 ms with the whole frame in one GPU kernel (6.4x slower)"));
  EXPECT_THAT(one.points.at(0), HasSubstr("about 7; the CPU wins up to 5, and the GPU from 8."));
  const Wording many = answer_of(contested_results(), 64);
  EXPECT_EQ(many.conclusion, "LPCNet, 64 streams: offload.");
  EXPECT_THAT(short_answer_text(many, ""), Not(HasSubstr("stay on the CPU")));
}

TEST(Answer, LeadsWithALaunchAndNamesThePersistentKernelSecond) {
  const Wording answer =
      shape_wording(fit_profile(contested_results()), Shape::dense(1152, 128), {.cores = 1});
  EXPECT_EQ(answer.conclusion, "1152x128, float32, 1 core: stay on the CPU.");
  EXPECT_THAT(answer.reason, Not(HasSubstr("persistent")));
  EXPECT_THAT(answer.points, Contains(AllOf(HasSubstr("persistent kernel"), HasSubstr("4.00 µs"),
                                            HasSubstr("2.0x faster"))));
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
  EXPECT_THAT(text, AllOf(HasSubstr("cannot tell, since no GPU was measured"),
                          HasSubstr("The OpenCL device is a CPU")));
  EXPECT_THAT(text, Not(ContainsRegex("the GPU|: offload|stay on")));
}

TEST(Answer, KeepsTo25LinesAndSaysWhatItDropped) {
  Wording answer = answer_of(contested_results());
  answer.points.resize(40, std::string(50, 'x') + ' ' + std::string(60, 'y'));
  answer.caveats = {"Assumed: It is dry."};
  const std::string text = short_answer_text(answer, "More: --verbose");
  EXPECT_THAT(text, HasSubstr("It is dry."));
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

TEST(Answer, AWideGapThatIsNotSureIsUncertainAndHasItsRatio) {
  const PathTime cpu{"cpu_simd", Io::staged, 10, 5, 20};
  EXPECT_EQ(against_text({"cl_copy", Io::staged, 12, 6, 24}, cpu), "about the same");
  EXPECT_EQ(against_text({"cl_copy", Io::staged, 16, 8, 32}, cpu), "perhaps 1.6x slower");
  EXPECT_EQ(against_text({"cl_copy", Io::staged, 1, 0.5, 2}, cpu), "10x faster");
}

TEST(CrossoverText, NamesOnlyValuesAtWhichASideWins) {
  const auto search = [](const std::function<double(double)>& doublings) {
    return search_crossover({.to = 4096, .lead = [&](double value) {
                               return Lead{doublings(value), 0.5};
                             }});
  };
  const Crossover plain = search([](double value) { return std::log2(value / 332.5); });
  EXPECT_EQ(wins_text(plain, "the GPU"),
            "the break-even is about 330; the CPU wins up to 230, and the GPU from 480");
  EXPECT_EQ(break_even_text(plain), "about 330 (230 to 480)");
  const Crossover window = search([](double value) { return value >= 10 && value < 100 ? 1 : -1; });
  EXPECT_EQ(wins_text(window, "the GPU"),
            "the break-even is about 10; the CPU wins up to 9 and from 100 to 4,000, and the GPU "
            "from 10 to 99");
  EXPECT_THAT(wins_text(window, "the GPU", square_text),
              testing::HasSubstr("from 100x100 to 4,000x4,000, and the GPU"));
  const Crossover noise = search([](double value) {
    return value == 2 ? -0.1 : value < 8 ? 0.1 : 1;
  });
  EXPECT_EQ(wins_text(noise, "the GPU"), "the GPU wins from 8");
  EXPECT_EQ(wins_text(search([](double) { return -1; }), "the GPU"),
            "the CPU wins up to 4,000, and the GPU nowhere in that range");
  EXPECT_EQ(break_even_text(search([](double) { return 1; })), "from the start");
}

}  // namespace
}  // namespace breakeven::test
