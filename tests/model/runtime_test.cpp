// A model's estimate in a runtime.
#include <gmock/gmock.h>

#include "breakeven/error.h"
#include "cases/operator_rates.h"
#include "model/advise/model_answer.h"
#include "model/fit/fit.h"
#include "model/io/results.h"
#include "report/answer.h"
#include "tests/model/frozen_runs.h"
#include "tests/model/machines.h"

namespace breakeven::test {
namespace {

using testing::HasSubstr;

Workload model_of(const std::string& steps) {
  return parse_steps("1x1>1000=transfer " + steps + " 1x1<1000=transfer");
}

double path_us(const Answer& answer, const std::string& path) {
  return std::ranges::find(answer.paths, path, &PathTime::path)->time_us;
}

Answer on_h200(const std::string& steps, const Usage& usage = {}, int streams = 1) {
  return advise(frozen_profile("h200"), model_of(steps), usage, streams);
}

// About 2 ms on the CPU's threads, in 150 operators.
const std::string many_small = "150*64x96#400^256000=convolution";

// The card, with 1.5 µs for a kernel, 1 TB/s and 10^13 multiply-adds a second.
Profile profile_with_rates(double exponential_us) {
  Results results = card_results();
  put_case(results, {.operation = Operation::launch, .path = "cl_copy"}, 10);
  for (const std::int64_t bytes : operator_sizes) {
    const auto size = static_cast<double>(bytes);
    const auto put = [&](Operation operation, const char* path, double time_us) {
      put_case(results, {.operation = operation, .path = path, .bytes = bytes}, time_us);
    };
    put(Operation::relu, "cpu_simd", size / 5e4);
    put(Operation::sigmoid, "cpu_simd", size / 5e4 + size / 4 * exponential_us);
    put(Operation::relu, "cl_copy", 10 + 16 * std::max(1.5, 2 * size / 1e6));
    put(Operation::multiply_add, "cl_copy", 10 + 16 * std::max(1.5, 64 * size / 1e7));
    for (const Direction way : {Direction::to_device, Direction::to_host})
      put_case(
          results,
          {.operation = Operation::transfer, .path = "cl_copy", .direction = way, .bytes = bytes},
          10 + size / 1e4);
  }
  return fit_profile(results);
}

TEST(Runtime, ThePricesFollowTheMeasuredRates) {
  const Profile profile = profile_with_rates(0.001);
  const DeviceRates device = device_rates(profile).value();
  EXPECT_NEAR(device.kernel_us, 1.5, 0.01);
  EXPECT_NEAR(device.memory_byte_us * 1e6, 1, 0.01);
  EXPECT_NEAR(device.multiply_add_us * 1e7, 1, 0.01);
  const Workload model = model_of("1000x1#1000=activation");
  const Answer answer = advise(profile, model);
  EXPECT_NEAR(path_us(advise(profile_with_rates(0.003), model), runtime_path) /
                  path_us(answer, runtime_path),
              2.9, 0.15);
  for (const PathTime& time : answer.paths) EXPECT_LE(time.high_us / time.low_us, 3) << time.path;
  EXPECT_THAT(answer.assumed, testing::IsEmpty());
}

TEST(Runtime, AProfileWithoutRatesAnswersWithWiderIntervals) {
  const Answer answer = on_h200(many_small);
  EXPECT_GT(answer.best_cpu.high_us / answer.best_cpu.low_us, 3);
  EXPECT_THAT(answer.assumed, testing::Contains(HasSubstr("no rates of operators")));
}

TEST(Runtime, EveryKindOfOperatorAddsTimeOnEveryPath) {
  const Answer before = on_h200("64x64");
  for (const std::string_view kind : std::span(operator_names).first(operator_names.size() - 1)) {
    const Answer after = on_h200("64x64 64x9#100=" + std::string(kind));
    for (const PathTime& time : before.paths)
      EXPECT_GT(path_us(after, time.path), time.time_us) << kind << time.path;
  }
}

TEST(Runtime, TheVerdictHoldsForBothKindsOfRuntimeOrSaysThatItDepends) {
  EXPECT_EQ(on_h200("8*32x32").verdict, Verdict::cpu);
  EXPECT_EQ(on_h200("8*32x32").operator_budget_us, 0);
  EXPECT_EQ(on_h200("8*1024x1024#2048").verdict, Verdict::offload);
  const Answer answer = on_h200(many_small);
  ASSERT_EQ(answer.verdict, Verdict::depends);
  const double budget_us = answer.operator_budget_us.value();
  EXPECT_NEAR(on_h200(many_small, {.operator_us = budget_us}).best_offload->time_us,
              answer.best_cpu.time_us, 0.01);
  EXPECT_EQ(on_h200(many_small, {.operator_us = budget_us / 4}).verdict, Verdict::offload);
  EXPECT_EQ(on_h200(many_small, {.operator_us = budget_us * 4}).verdict, Verdict::cpu);
  const Wording wording =
      workload_wording(Overview(frozen_profile("h200"), {model_of(many_small)}));
  EXPECT_THAT(wording.conclusion, testing::EndsWith("it depends on your runtime."));
  EXPECT_THAT(wording.reason, HasSubstr("for each of its 150 operators"));
  EXPECT_EQ(advise(frozen_profile("pocl"), model_of(many_small)).verdict, Verdict::no_gpu);
}

TEST(Runtime, TheUsersOwnCpuTimeReplacesTheEstimate) {
  const Answer answer = on_h200(many_small, {.cpu_us = 1e5}, 3);
  EXPECT_EQ(answer.best_cpu.time_us, 1e5);
  EXPECT_EQ(answer.verdict, Verdict::offload);
  EXPECT_EQ(on_h200(many_small, {.cpu_us = 50}).verdict, Verdict::cpu);
  EXPECT_THROW(on_h200(many_small, {.cpu_us = -1}), InputError);
}

TEST(Runtime, ARecurrentLayerIsOneOperator) {
  const Answer answer = on_h200("160x1#512 160x40@512=recurrent");
  EXPECT_EQ(answer.operators, 1);
  EXPECT_LT(path_us(answer, submission_path),
            path_us(on_h200("160x1#512 160x40@512"), submission_path) / 4);
}

TEST(Runtime, AFrameworkHandsOverEachStepOfALargeRecurrentLayer) {
  const auto ratio = [](const std::string& layer) {
    const Answer answer = on_h200(layer + "@512=recurrent");
    return path_us(answer, operators_path) / path_us(answer, submission_path);
  };
  EXPECT_LT(ratio("160x40"), 1.5);
  EXPECT_GT(ratio("1024x256"), 2);
}

TEST(Runtime, ThreadsGainLessOnATransposedConvolution) {
  const auto gain = [](const std::string& kind) {
    const Answer answer = on_h200("128x32#2048^1310720=" + kind);
    return path_us(answer, runtime_path) / path_us(answer, runtime_threads_path);
  };
  EXPECT_LT(gain("deconv1d"), 1.5);
  EXPECT_GT(gain("conv1d"), 2);
}

TEST(Runtime, ARecurrentLayersWeightsStayInTheCacheBetweenItsSteps) {
  const auto added_us = [](const std::string& others) {
    return path_us(on_h200(others + " 256x64@10000=recurrent"), runtime_path) -
           path_us(on_h200(others), runtime_path);
  };
  EXPECT_NEAR(added_us("4096x4096") / added_us("8x8"), 1, 0.2);
}

TEST(Runtime, FourBitsHalveTheReadingButNotTheArithmetic) {
  const auto gain = [](const std::string& layer) {
    return path_us(on_h200(layer + "/int8"), runtime_path) /
           path_us(on_h200(layer + "%4/int8"), runtime_path);
  };
  EXPECT_NEAR(gain("100*4096x4096"), 2, 0.25);
  EXPECT_NEAR(gain("100*4096x4096#512"), 1, 0.05);
}

TEST(Runtime, AConvolutionFitsTheDeviceByItsTensors) {
  // Unrolled, these windows would take 400 GB.
  EXPECT_EQ(on_h200("8x10000#10000000^640000000=convolution").verdict, Verdict::offload);
}

TEST(Runtime, ASweepSaysWhereEachSideWins) {
  WorkloadSweep sweep{"tokens"};
  for (int tokens = 1; tokens <= 1 << 16; tokens *= 2)
    sweep.by_size[tokens] = model_of("8*64x64#" + std::to_string(tokens));
  const SweepAnswer answer = advise_sweep(frozen_profile("h200"), sweep, {}, 1);
  EXPECT_EQ(answer.verdict, Verdict::depends);
  ASSERT_EQ(answer.wins.size(), 2U);
  for (const auto& [size, each] : answer.by_size) {
    EXPECT_EQ(each.verdict == Verdict::cpu, size <= answer.wins[0].last) << size;
    EXPECT_EQ(each.verdict == Verdict::offload, size >= answer.wins[1].first) << size;
  }
  EXPECT_LT(answer.in_one_submission.break_even.value().at, answer.wins[1].first);
  EXPECT_EQ(sweep_wording(frozen_profile("h200"), answer, "m").conclusion,
            "m: it depends on tokens.");
}

}  // namespace
}  // namespace breakeven::test
