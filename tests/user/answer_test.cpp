// The answer for a user's kernel, on machines whose times are known.
#include <gmock/gmock.h>

#include <functional>
#include <nlohmann/json.hpp>

#include "report/report.h"

namespace breakeven::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

using TimeOfSize = std::function<double(double n)>;

SizeAnswer imagined_run(const TimeOfSize& cpu, const TimeOfSize& pinned, const char* type = "gpu") {
  Results results{.machine = {.cpu = "A CPU", .device = "A device", .device_type = type}};
  results.notes[size_note::cpu_build] = "cc 12 -O3";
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
  return answer_sizes(results).value();
}

double round_trip_us(double n) { return 20 + n / 1000; }

TEST(KernelAnswer, IsTheSizeWhereTheLinesCross) {
  const SizeAnswer run = imagined_run([](double n) { return n / 400; }, round_trip_us);
  const Crossing crossing = run.break_even.value();
  EXPECT_NEAR(crossing.at, 20 / (1 / 400.0 - 1 / 1000.0), 2);
  EXPECT_LT(crossing.low, 0.95 * crossing.at);
  EXPECT_GT(crossing.high, 1.05 * crossing.at);
  EXPECT_THAT(size_answer_text(run),
              AllOf(HasSubstr("it depends on n; the GPU wins from about n = 13,000 ("),
                    HasSubstr("Use cl_pinned"), HasSubstr("upload takes 50%"),
                    HasSubstr("one core, built by cc 12 -O3")));
  EXPECT_LE(std::ranges::count(size_answer_text(run), '\n'), 23);
  const auto json = nlohmann::json::parse(size_answer_json(run));
  EXPECT_EQ(json["verdict"], "depends");
  EXPECT_EQ(json["assumed"][0], "The CPU function ran on one core, built by cc 12 -O3.");
  EXPECT_EQ(json["break_even"]["n"], 13334);
  EXPECT_EQ(json["crossings"]["n"], nlohmann::json({13334}));
  EXPECT_EQ(json["sizes"][0]["n"], 256);
  EXPECT_EQ(json["sizes"][0]["paths"][0]["path"], "cpu_user");
}

TEST(KernelAnswer, IsNeverWhereEachElementCostsTheGpuMore) {
  const SizeAnswer run = imagined_run([](double n) { return n / 5000; }, round_trip_us);
  EXPECT_EQ(run.verdict, Verdict::cpu);
  EXPECT_TRUE(nlohmann::json::parse(size_answer_json(run))["break_even"].is_null());
  EXPECT_THAT(size_answer_text(run),
              AllOf(HasSubstr("never wins, up to n = 4,194,304"), HasSubstr("the gap only grows")));
}

TEST(KernelAnswer, PointsPastARangeThatEndsTooSoon) {
  const SizeAnswer run =
      imagined_run([](double n) { return n / 100; }, [](double n) { return 90000 + n / 1000; });
  EXPECT_FALSE(run.break_even);
  EXPECT_THAT(size_answer_text(run),
              testing::ContainsRegex("may win from about n =\\s+10,000,000"));
}

TEST(KernelAnswer, TakesNoNoiseForACrossing) {
  const auto wobbling = [](double n) { return n * (std::ilogb(n) % 2 == 0 ? 1.06 : 0.94); };
  const SizeAnswer run = imagined_run([](double n) { return n; }, wobbling);
  EXPECT_EQ(run.verdict, Verdict::too_close);
  EXPECT_TRUE(run.crossings.empty());
  EXPECT_THAT(size_answer_text(run), HasSubstr("never clearly wins"));
}

TEST(KernelAnswer, SaysWhereTheGpuLosesAgainOrAlwaysWins) {
  const SizeAnswer window =
      imagined_run([](double n) { return n / 400; },
                   [](double n) { return round_trip_us(n) * (n > 1e6 ? 5 : 1); });
  EXPECT_EQ(window.crossings.size(), 2U);
  EXPECT_THAT(size_answer_text(window), HasSubstr("loses again from about"));
  const SizeAnswer always = imagined_run([](double n) { return n; }, round_trip_us);
  EXPECT_EQ(always.verdict, Verdict::offload);
  EXPECT_EQ(always.break_even.value().at, 256);
  EXPECT_THAT(size_answer_text(always), HasSubstr("n = 256, the smallest size tried"));
}

TEST(KernelAnswer, CallsNoCpuAGpu) {
  const SizeAnswer run = imagined_run([](double n) { return n / 400; }, round_trip_us, "cpu");
  EXPECT_EQ(run.verdict, Verdict::no_gpu);
  EXPECT_THAT(size_answer_text(run),
              AllOf(HasSubstr("cannot tell, since no GPU"), Not(HasSubstr("the GPU"))));
}

Measurement timed(const char* path, std::int64_t n, std::vector<double> times_us,
                  std::map<std::string, double> counters = {}) {
  return {{.operation = Operation::user, .path = path, .user = {"work", n}},
          std::move(times_us),
          std::move(counters)};
}

TEST(SizeAnswer, LetsEachSidesFastestPathStandAndRepaysTheFirstCall) {
  const SizeAnswer run =
      answer_sizes({.machine = {.device_type = "gpu"},
                    .measurements = {timed("cpu_a", 8, {900, 900, 900}),
                                     timed("cpu_b", 8, {300, 300, 300}, {{"first_call_us", 500}}),
                                     timed("gpu", 8, {100, 100, 100}, {{"first_call_us", 4500}})},
                    .notes = {{size_note::assumed + "a", "It is dry."},
                              {size_note::left_out + "b", "The rain."}}})
          .value();
  EXPECT_EQ(run.best_cpu.path, "cpu_b");
  EXPECT_THAT(size_answer_text(run),
              AllOf(HasSubstr("the GPU is 3.0x faster at n = 8"), HasSubstr("which 20 calls"),
                    HasSubstr("Assumed: It is dry."), HasSubstr("Left out: The rain.")));
  const auto json = nlohmann::json::parse(size_answer_json(run));
  EXPECT_EQ(json["sizes"][0]["paths"][0]["first_call_us"], 4500);
  EXPECT_EQ(json["left_out"], nlohmann::json({"The rain."}));
}

TEST(SizeAnswer, CallsAWideGapInNoiseUncertain) {
  const SizeAnswer run = answer_sizes({.measurements = {timed("cpu_a", 8, {50, 150, 400}),
                                                        timed("gpu", 8, {30, 100, 300})}})
                             .value();
  EXPECT_EQ(run.verdict, Verdict::too_close);
  EXPECT_THAT(size_answer_text(run), AllOf(HasSubstr("uncertain; the GPU is perhaps 1.5x faster"),
                                           Not(HasSubstr("about the same"))));
}

TEST(SizeAnswer, GivesTheCpusTimeWhereThereIsNoOther) {
  const SizeAnswer run = answer_sizes({.measurements = {timed("cpu_a", 1, {50})}}).value();
  EXPECT_EQ(run.verdict, Verdict::no_gpu);
  EXPECT_THAT(size_answer_text(run), AllOf(HasSubstr("cannot tell"), HasSubstr("takes 50.0 µs")));
  EXPECT_TRUE(nlohmann::json::parse(size_answer_json(run))["sizes"][0]["speedup"].is_null());
}

}  // namespace
}  // namespace breakeven::test
