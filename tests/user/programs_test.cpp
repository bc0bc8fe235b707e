// time-kernel on kernels as people write them.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "bench/user/function_build.h"
#include "tests/user/time_kernel.h"

namespace breakeven::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

TEST_F(TimeKernel, TakesAHistogramWithAKernelThatClearsIt) {
  const std::string kernel = R"(
    kernel void clear(global uint* bins) { bins[get_global_id(0)] = 0; }
    kernel void histogram(global uchar* pixels, global uint* bins, local uint* own, uint n) {
      for (uint b = get_local_id(0); b < 256; b += get_local_size(0)) own[b] = 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (get_global_id(0) < n) atomic_inc(&own[pixels[get_global_id(0)]]);
      barrier(CLK_LOCAL_MEM_FENCE);
      for (uint b = get_local_id(0); b < 256; b += get_local_size(0)) atomic_add(&bins[b], own[b]);
    })";
  const std::string function = R"(
    #include <string.h>
    void histogram(unsigned* bins, const unsigned char* pixels, size_t n) {
      memset(bins, 0, 256 * sizeof *bins);
      for (size_t i = 0; i < n; ++i) ++bins[pixels[i]];
    })";
  const std::string flags =
      " --function histogram --length bins=256 --length own=256 --global clear=256 --local 64 "
      "--in pixels --out bins --sizes 1000 --quick";
  const Outcome outcome =
      time_texts(kernel, function, split_words("--kernel clear,histogram" + flags));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, Not(HasSubstr("both ways")));
  expect_one_message(time_texts(kernel, function, split_words("--kernel histogram,clear" + flags)),
                     1, "wrong answer: bins");
}

TEST_F(TimeKernel, TakesASumThatTheHostFinishes) {
  const std::string kernel = R"(
    kernel void integrate(global float* partial, local float* sums, float step, int n) {
      const int own = get_local_id(0);
      const float x = (get_global_id(0) + 0.5f) * step;
      sums[own] = get_global_id(0) < n ? 4 / (1 + x * x) : 0;
      for (int gap = get_local_size(0) / 2; gap > 0; gap /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < gap) sums[own] += sums[own + gap];
      }
      if (own == 0) partial[get_group_id(0)] = sums[0] * step;
    })";
  const std::string function = R"(
    float integrate(float step, int n) {
      float sum = 0;
      for (int i = 0; i < n; ++i) sum += 4 / (1 + (i + 0.5f) * step * (i + 0.5f) * step);
      return sum * step;
    })";
  const std::string flags = "--value step=1/n --local 64 --length sums=64 --sum partial --quick ";
  const Outcome outcome = time_texts(
      kernel, function, split_words(flags + "--length partial=(n+63)/64 --sizes 100,1M"));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(offloaded_sizes(), ::testing::ElementsAre(100, 1 << 20));
  expect_one_message(time_texts(kernel, function,
                                split_words(flags + "--length partial=1 --global 64 --sizes 100")),
                     1, "wrong answer: the sum of partial is 2.2");
}

TEST_F(TimeKernel, KeepsTheSourcesNamesAndGivesTheFunctionItsSize) {
  const Outcome outcome = time_texts(
      "kernel void mix(global int* y, int2 length) { y[get_global_id(0)] = length.x - length.y; }",
      "void mix(int* y, int n) { for (int i = 0; i < n; ++i) y[i] = n - 3; }",
      split_words("--kernel mix --value length=n,3 --out y --sizes 64 --quick"));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(TimeKernel, NamesTheLimitThatALaunchIsOver) {
  expect_one_message(
      time_texts(twice_kernel(), twice_function(), split_words("--global n,n --local 128,128")), 1,
      fmt::format("--local 128,128.* 16384 work-items, and the device's limit is {}",
                  test_device()->info().max_work_group_size));
}

TEST_F(TimeKernel, LetsTheFasterRightBuildStand) {
  const auto answer_with = [&](const std::string& fast_body) {
    const Outcome outcome = time_texts(twice_kernel(),
                                       twice_function("\n#ifdef __FAST_MATH__\n" + fast_body +
                                                      "\n#else\ny[i] = 2 * x[i];\n#endif"),
                                       {"--json", "--quick"});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return nlohmann::json::parse(outcome.out);
  };
  const auto right = answer_with("y[i] = x[i] + x[i];");
  EXPECT_THAT(right["sizes"].dump(), HasSubstr("cpu_user_fast_math"));
  EXPECT_THAT(right["assumed"].dump(),
              AllOf(HasSubstr("ran on one core"),
                    ContainsRegex("takes [0-9].*, and [0-9].* with -ffast-math")));
  const auto wrong = answer_with("y[i] = n > 64 ? 0 : 2 * x[i];");
  EXPECT_THAT(wrong["sizes"].dump(), Not(HasSubstr("cpu_user_fast_math")));
  EXPECT_THAT(wrong["left_out"].dump(), HasSubstr("is 0 from the -ffast-math build"));
}

}  // namespace
}  // namespace breakeven::test
