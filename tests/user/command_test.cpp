// breakeven time-kernel, as a user runs it.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/user/time_kernel.h"

namespace breakeven::test {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_F(TimeKernel, TimesTheFilterOnEveryModeAndLeavesAReport) {
  const Outcome outcome =
      time_files(source_file("examples/fir/fir.cl"), source_file("examples/fir/fir.c"),
                 {"--length", "x=n+63", "--length", "taps=64", "--out", "y", "--once", "taps",
                  "--sizes", "100..400", "--json"},
                 {});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto answer = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(answer["kernel"], "fir");
  EXPECT_EQ(answer["verdict"] == "no_gpu", test_device()->info().type == "cpu");
  EXPECT_EQ(answer["sizes"][0]["n"], 100);
  EXPECT_GE(answer["sizes"][0]["paths"].size(), 5U);
  EXPECT_THAT(contents(folder / "out/results.json"), HasSubstr("user/cpu_user/kernel:fir/n:400/"));
  EXPECT_THAT(contents(folder / "out/report.md"),
              AllOf(HasSubstr("march=native"), HasSubstr("](kernel.png)")));
  EXPECT_TRUE(std::filesystem::exists(folder / "out/kernel.png"));
}

TEST_F(TimeKernel, TakesTypedefsVectorsLocalMemoryIndicesAndCpp) {
  const std::string kernel = R"(
    typedef float real;
    typedef ushort2 pair;
    kernel void other(void) {}
    kernel __attribute__((reqd_work_group_size(16, 1, 1)))
    void blend(global real* y, global pair* p, global const uchar* at, global const real* table,
             local int* scratch, float2 gain, ulong n) {
      const size_t i = get_global_id(0);
      scratch[get_local_id(0)] = at[i];
      y[i] = sqrt(table[scratch[get_local_id(0)]]) * gain.y;
      p[i] += (pair)(1, 2);
    })";
  const std::string function = R"(
    #include <cmath>
    #include <cstddef>
    struct float2 { float x, y; };
    static void blend(float* y, unsigned short* p, const unsigned char* at, const float* table, int*,
                    float2 gain, std::size_t n) {
      for (std::size_t i = 0; i < n; ++i) {
        y[i] = std::sqrt(table[at[i]]) * GAIN;
        p[2 * i] += 1;
        p[2 * i + 1] += 2;
      }
    })";
  const Outcome outcome =
      time_texts(kernel, function,
                 {"--kernel", "blend", "--length", "table=3", "--length", "scratch=16", "--value",
                  "gain=1,0.5", "--data", "at=" + folder.write("at.txt", "2 0 1"), "--cflags",
                  "-DGAIN=gain.y"},
                 "mine.cpp");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("y, p went both ways"));
}

TEST_F(TimeKernel, StartsEveryCallFromTheSameValues) {
  const Outcome outcome =
      time_texts(twice_kernel("y[i] += 10;"),
                 "#include <stdlib.h>\n" + twice_function("if (y[i] > 5) abort();\n y[i] += 10;"));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(TimeKernel, GivesNamesAndFlagsToNoShell) {
  const std::string odd = "my \"dir\" $(touch ran) 'a';\\/";
  folder.write(odd + "two.h", "#define TWO 2\n");
  const std::string include = "\xEF\xBB\xBF#include \"two.h\"\r\n";
  const std::string ran = folder / "ran";
  const Outcome outcome =
      time_files(folder.write(odd + "k.cl", include + twice_kernel("y[i] = TWO * x[i];")),
                 folder.write(odd + "`f`.c", include + twice_function("y[i] = TWO * x[i];")),
                 {"--cflags", fmt::format("'-DUNUSED=$(touch {0});touch {0}'", ran)});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_FALSE(std::filesystem::exists(ran) || std::filesystem::exists("ran"));
}

TEST_F(TimeKernel, RefusesWhatItCannotBuildOrCall) {
  const Outcome bad_kernel = time_texts(twice_kernel("y[i] = z;"), twice_function());
  expect_one_message(bad_kernel, 2, "mine.cl does not build");
  EXPECT_THAT(bad_kernel.err, HasSubstr("mine.cl:3:"));
  const Outcome bad_function = time_texts(twice_kernel(), twice_function("y[i] = z;"));
  expect_one_message(bad_function, 2, "mine.c does not compile");
  EXPECT_THAT(bad_function.err, HasSubstr("mine.c:3:"));
  for (const char* name : {"mine.c", "mine.cpp"}) {
    expect_one_message(time_texts(twice_kernel(), "void thrice(void) {}", {}, name), 2,
                       "has no function 'twice'; it needs void twice.float .y, const float .x");
  }
  expect_one_message(time_texts(twice_kernel(), "void twice(double* y, double* x, int n) {}"), 2,
                     "'twice' cannot be called");
  expect_one_message(time_texts("kernel void f(global int* y, float gain) {}", ""), 2,
                     "f needs --value gain=");
  expect_one_message(time_texts("typedef struct { int a; } s;\nkernel void f(global s* y) {}", ""),
                     2, "'y' of f has the type s");
  expect_one_message(time_texts(twice_kernel(), "", {"--out", "z"}), 2, "no parameter 'z'");
  expect_one_message(time_texts(twice_kernel(), "", {"--kernel", "z"}), 2, "mine.cl has twice");
  expect_one_message(time_texts(twice_kernel(), "", {"--sizes", "1G", "--length", "y=n*n"}), 2,
                     "too large");
  expect_one_message(time_files(folder / "mine.c", folder / "mine.cl", {}), 2, "must end in .c");
  expect_one_message(time_files(folder / "mine.cl", folder / "mine.c", {}, {"CC=no-such-compiler"}),
                     2,
                     "cannot run no-such-compiler: No such file or directory; install a compiler");
  EXPECT_FALSE(std::filesystem::exists(folder / "out"));
}

TEST_F(TimeKernel, GivesAWrongSizeNoTimeAndKeepsTheOthers) {
  const std::tuple<const char*, const char*, const char*> faults[] = {
      {"y[i] = i == 70 ? 3 : 1;", "y[i] = 1;", "y.70. is 3 from the kernel and 1 from the CPU"},
      {"y[i] = 1; if (i == 127) y[n] = 0;", "y[i] = 1;", "the kernel writes y.128., past the end"},
      {"y[i] = 1;", "y[i] = 1; if (n > 64) y[n] += x[n];", "CPU function writes y.128., past"},
      {"y[i] = x[i];", "y[i] = x[i + (n > 64)];", "reads outside the 128 elements of x"},
      {"y[i] = 1;", "if (i < 64) y[i] = 1;", "writes only some of its 128 elements"},
      {"y[i] = 1;", "y[i] = 1; if (n > 64) __builtin_trap();",
       "cpu_user/kernel:twice/n:128.* crashed"}};
  for (const auto& [kernel, function, message] : faults) {
    const Outcome outcome =
        time_texts(twice_kernel(kernel), twice_function(function), {"--out", "y"});
    expect_one_message(outcome, 1, message);
    EXPECT_THAT(outcome.out, HasSubstr("twice failed at n = 128"));
    EXPECT_THAT(offloaded_sizes(), ElementsAre(64)) << message;
  }
}

// With the usual patience, since a shorter one would take a slow build for the hang.
TEST_F(TimeKernel, NamesAFunctionThatHangs) {
  const Outcome outcome =
      time_texts(twice_kernel(), twice_function("for (volatile int big = n > 64; big;) {}"),
                 {"--sizes", "128"});
  expect_one_message(outcome, 1, "cpu_user/kernel:twice/n:128.* hung");
}

// On a GPU these could take the display with them.
TEST_F(TimeKernel, NamesAKernelThatCrashesOrHangs) {
  if (test_device()->info().type != "cpu") GTEST_SKIP() << "the device is no CPU";
  const Outcome crashed =
      time_texts(twice_kernel("y[i + (n > 64 ? 1L << 50 : 0)] = 2 * x[i];"), twice_function());
  expect_one_message(crashed, 1, "cl_copy/kernel:twice/n:128.* crashed");
  EXPECT_THAT(offloaded_sizes(), ElementsAre(64));
  if (test_device()->info().name.starts_with("llvmpipe")) return;  // It ends every loop.
  const Outcome hung =
      time_texts(twice_kernel("while (*(volatile global const float*)x < 9) {}"), twice_function());
  expect_one_message(hung, 1, "cl_copy/kernel:twice/n:64.* hung");
}

}  // namespace
}  // namespace breakeven::test
