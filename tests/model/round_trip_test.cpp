// The answer for plain bytes, from launches and transfers alone.
#include "model/advise/round_trip.h"

#include <gmock/gmock.h>

#include "breakeven/error.h"
#include "model/fit/fit.h"
#include "tests/model/machines.h"

namespace breakeven::test {
namespace {

// A launch takes 10 µs. A copy adds 4 µs, and moves 10 GB/s up and 5 GB/s down; sharing adds no
// command, and moves 2 GB/s.
Profile transfer_profile(const char* device_type = "gpu") {
  Results results = fake_results(discrete_card, {.paths = {"cpu_simd"}, .shapes = 8});
  results.machine.device_type = device_type;
  put_case(results, {.operation = Operation::launch, .path = "cl_copy"}, 10);
  for (const std::int64_t bytes : {64, 1 << 16, 1 << 24}) {
    for (const Direction direction : {Direction::to_device, Direction::to_host}) {
      Case id{.operation = Operation::transfer,
              .path = "cl_copy",
              .direction = direction,
              .bytes = bytes};
      const auto size = static_cast<double>(bytes);
      put_case(results, id, 14 + size / (direction == Direction::to_device ? 10e3 : 5e3));
      id.path = "cl_host_mem";
      put_case(results, id, 10 + size / 2e3);
    }
  }
  return fit_profile(results);
}

TEST(RoundTrip, PaysForOneLaunchAndForBothDirections) {
  const RoundTripAdvice large = advise_round_trip(transfer_profile(), {1000000, 500000, 300});
  EXPECT_EQ(large.paths.at(0).path, "cl_copy");
  EXPECT_NEAR(large.paths.at(0).time_us, 10 + 4 + 100 + 4 + 100, 0.5);
  EXPECT_NEAR(large.kernel_budget_us(large.paths.at(0)), 82, 0.5);
  const RoundTripAdvice small = advise_round_trip(transfer_profile(), {2000, 0, 300});
  EXPECT_EQ(small.paths.at(0).path, "cl_host_mem");
  EXPECT_NEAR(small.paths.at(0).time_us, 11, 0.1);
}

TEST(RoundTrip, DependsOnTheKernelUnlessTheOverheadAloneIsTooMuch) {
  const auto verdict = [](double cpu_us, std::optional<double> kernel_us = {}) {
    return advise_round_trip(transfer_profile(), {2000, 2000, cpu_us, kernel_us}).verdict;
  };
  EXPECT_EQ(verdict(5), Verdict::cpu);
  EXPECT_EQ(verdict(100), Verdict::depends);
  EXPECT_EQ(verdict(100, 20), Verdict::offload);
  EXPECT_EQ(verdict(100, 88), Verdict::too_close);
  EXPECT_EQ(verdict(100, 200), Verdict::cpu);
  EXPECT_EQ(advise_round_trip(transfer_profile("cpu"), {1, 1, 100}).verdict, Verdict::no_gpu);
  EXPECT_THROW(verdict(0), InputError);
  EXPECT_THROW(verdict(1, -1), InputError);
}

}  // namespace
}  // namespace breakeven::test
