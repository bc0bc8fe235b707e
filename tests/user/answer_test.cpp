// The answer for a user's kernel, on machines whose times are known.
#include <gmock/gmock.h>

#include <functional>
#include <nlohmann/json.hpp>

#include "report/kernel_answer.h"

namespace breakeven::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

using TimeOfSize = std::function<double(double n)>;

KernelAdvice imagined_run(const TimeOfSize& cpu, const TimeOfSize& pinned,
                          const char* type = "gpu") {
  Results results{.machine = {.cpu = "A CPU", .device = "A device", .device_type = type}};
  results.notes[kernel_note::cpu_build] = "cc 12 -O3";
  const std::pair<const char*, TimeOfSize> paths[] = {
      {"cl_copy", [&](double n) { return 1.5 * pinned(n); }},
      {"cl_pinned", pinned},
      {"cpu_user", cpu}};
  for (const auto& [path, time_of] : paths) {
    for (std::int64_t n = 256; n <= 1 << 22; n *= 2) {
      const double us = time_of(static_cast<double>(n));
      results.measurements.push_back(
          {{.operation = Operation::user, .path = path, .user = {"fir", n}},
           {us * 0.98, us, us * 1.02},
           {{"upload_us", us / 2}, {"kernel_us", us / 4}, {"download_us", us / 4}}});
    }
  }
  return advise_kernel(results).value();
}

double round_trip_us(double n) { return 20 + n / 1000; }

TEST(KernelAnswer, IsTheSizeWhereTheLinesCross) {
  const KernelAdvice run = imagined_run([](double n) { return n / 400; }, round_trip_us);
  const SizeCrossing crossing = run.break_even.value();
  EXPECT_NEAR(crossing.n, 20 / (1 / 400.0 - 1 / 1000.0), 2);
  EXPECT_LT(crossing.low_n, 0.95 * crossing.n);
  EXPECT_GT(crossing.high_n, 1.05 * crossing.n);
  EXPECT_THAT(kernel_text(run),
              AllOf(HasSubstr("the GPU wins from about n = 13,000 ("), HasSubstr("Use cl_pinned"),
                    HasSubstr("upload takes 50%"), HasSubstr("one core, built by cc 12 -O3")));
  EXPECT_LE(std::ranges::count(kernel_text(run), '\n'), 23);
  const auto json = nlohmann::json::parse(kernel_json(run));
  EXPECT_EQ(json["verdict"], "offload");
  EXPECT_EQ(json["break_even"]["n"], 13334);
  EXPECT_EQ(json["crossings"]["n"], nlohmann::json({13334}));
  EXPECT_EQ(json["sizes"][0]["n"], 256);
  EXPECT_EQ(json["sizes"][0]["paths"][0]["path"], "cpu_user");
}

TEST(KernelAnswer, IsNeverWhereEachElementCostsTheGpuMore) {
  const KernelAdvice run = imagined_run([](double n) { return n / 5000; }, round_trip_us);
  EXPECT_EQ(run.verdict, Verdict::cpu);
  EXPECT_TRUE(nlohmann::json::parse(kernel_json(run))["break_even"].is_null());
  EXPECT_THAT(kernel_text(run),
              AllOf(HasSubstr("never wins, up to n = 4,194,304"), HasSubstr("the gap only grows")));
}

TEST(KernelAnswer, PointsPastARangeThatEndsTooSoon) {
  const KernelAdvice run =
      imagined_run([](double n) { return n / 100; }, [](double n) { return 90000 + n / 1000; });
  EXPECT_FALSE(run.break_even);
  EXPECT_THAT(kernel_text(run), testing::ContainsRegex("may win from about n =\\s+10,000,000"));
}

TEST(KernelAnswer, TakesNoNoiseForACrossing) {
  const auto wobbling = [](double n) { return n * (std::ilogb(n) % 2 == 0 ? 1.06 : 0.94); };
  const KernelAdvice run = imagined_run([](double n) { return n; }, wobbling);
  EXPECT_EQ(run.verdict, Verdict::too_close);
  EXPECT_TRUE(run.crossings.empty());
  EXPECT_THAT(kernel_text(run), HasSubstr("never clearly wins"));
}

TEST(KernelAnswer, SaysWhereTheGpuLosesAgainOrAlwaysWins) {
  const KernelAdvice window =
      imagined_run([](double n) { return n / 400; },
                   [](double n) { return round_trip_us(n) * (n > 1e6 ? 5 : 1); });
  EXPECT_EQ(window.crossings.size(), 2U);
  EXPECT_THAT(kernel_text(window), HasSubstr("loses again from about"));
  const KernelAdvice always = imagined_run([](double n) { return n; }, round_trip_us);
  EXPECT_EQ(always.break_even.value().n, 256);
  EXPECT_THAT(kernel_text(always), HasSubstr("n = 256, the smallest size tried"));
}

TEST(KernelAnswer, CallsNoCpuAGpu) {
  const KernelAdvice run = imagined_run([](double n) { return n / 400; }, round_trip_us, "cpu");
  EXPECT_EQ(run.verdict, Verdict::no_gpu);
  EXPECT_THAT(kernel_text(run), AllOf(HasSubstr("no GPU"), Not(HasSubstr("the GPU"))));
}

}  // namespace
}  // namespace breakeven::test
