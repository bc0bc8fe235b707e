// Running breakeven time-kernel from a test.
#pragma once

#include <gmock/gmock.h>

#include "breakeven/results.h"
#include "tests/support/device.h"
#include "tests/support/program.h"

namespace breakeven::test {

using Words = std::vector<std::string>;

// `body` may use i.
inline std::string twice_kernel(const std::string& body = "y[i] = 2 * x[i];") {
  return "kernel void twice(global float* y, global const float* x, int n) {\n"
         "  const int i = get_global_id(0);\n  " +
         body + "\n}\n";
}

inline std::string twice_function(const std::string& body = "y[i] = 2 * x[i];") {
  return "void twice(float* y, const float* x, int n) {\n  for (int i = 0; i < n; ++i) {\n    " +
         body + "\n  }\n}\n";
}

class TimeKernel : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!test_device()) GTEST_SKIP() << "there is no OpenCL device";
  }

  // Without a Python there is no plot, which saves a second.
  Outcome time_files(const std::string& kernel, const std::string& function, const Words& flags,
                     Words environment = {"BREAKEVEN_PYTHON=false"}) {
    Words command = {built("breakeven"),
                     "time-kernel",
                     kernel,
                     function,
                     "-o",
                     folder / "out",
                     "--device",
                     std::to_string(test_device()->info().index)};
    command.insert(command.end(), flags.begin(), flags.end());
    if (std::ranges::count(flags, "--sizes") == 0)
      command.insert(command.end(), {"--sizes", "64,128"});
    std::filesystem::remove_all(folder / "out");
    std::filesystem::create_directory(folder / "tmp");
    environment.emplace_back("ASAN_OPTIONS=handle_segv=0");  // It would turn a crash into an exit.
    environment.push_back("TMPDIR=" + folder / "tmp");
    Outcome outcome = run_program(command, environment);
    EXPECT_TRUE(std::filesystem::is_empty(folder / "tmp"));
    return outcome;
  }

  Outcome time_texts(const std::string& kernel, const std::string& function,
                     const Words& flags = {}, const std::string& name = "mine.c") {
    return time_files(folder.write("mine.cl", kernel), folder.write(name, function), flags);
  }

  // The sizes at which an offload has a time.
  std::set<std::int64_t> offloaded_sizes() {
    std::set<std::int64_t> sizes;
    for (const Measurement& measurement : read_results({folder / "out"}).measurements) {
      if (is_offload(measurement.id.path)) sizes.insert(measurement.id.user.n);
    }
    return sizes;
  }

  static void expect_one_message(const Outcome& outcome, int status, const std::string& message) {
    EXPECT_EQ(outcome.status, status) << outcome.err;
    const std::size_t first = outcome.err.find("breakeven: ");
    EXPECT_EQ(outcome.err.rfind("breakeven: "), first) << outcome.err;
    EXPECT_THAT(outcome.err, ::testing::ContainsRegex("breakeven: [^\n]*" + message));
  }

  ScratchFolder folder;
};

}  // namespace breakeven::test
