// breakeven check-kernel.
#include "tests/faults/faulty.h"

namespace breakeven::test {
namespace {

const std::string good_kernel = "kernel void twice(global float* x) {\n  x[0] *= 2;\n}\n";
const std::string bad_kernel = "kernel void twice(global float* x) {\n\n  x[0] *= factor;\n}\n";

class CheckKernel : public ::testing::Test {
 protected:
  FaultyOutcome check(const std::string& source, const std::string& faults = "",
                      const Words& flags = {}, const Words& environment = {}) {
    Words command{"breakeven", "check-kernel", folder.write("my kernels/mine.cl", source)};
    command.insert(command.end(), flags.begin(), flags.end());
    return run_faulty(faults, command, environment);
  }

  ScratchFolder folder;
  std::string file = folder / "my kernels/mine.cl";
};

TEST_F(CheckKernel, NamesTheKernelsOfAGoodFile) {
  const auto outcome = check(good_kernel, "empty_platform opencl_1_2", {}, {old_loader()});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr(file + " builds on"), HasSubstr(": twice\n")));
  EXPECT_THAT(unreleased(outcome.ledger), IsEmpty());
}

TEST_F(CheckKernel, GivesTheUsersFileAndLineHoweverItWasSaved) {
  std::string windows = "\xEF\xBB\xBF";
  std::string utf16 = "\xFF\xFE";
  for (const char c : bad_kernel) {
    windows += c == '\n' ? std::string("\r\n") : std::string(1, c);
    utf16 += {c, '\0'};
  }
  const auto clean = check(bad_kernel);
  EXPECT_EQ(clean.status, 1);
  EXPECT_THAT(clean.out,
              AllOf(::testing::StartsWith(file + ":3:"), HasSubstr("factor"),
                    HasSubstr("clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE (-11)")));
  EXPECT_EQ(check(windows).out, clean.out);
  EXPECT_EQ(check(utf16).out, clean.out);
}

TEST_F(CheckKernel, PassesOptionsOn) {
  EXPECT_EQ(check(bad_kernel, "", {"--options", "-Dfactor=2 -Werror"}).status, 0);
  const auto refused = check(good_kernel, "", {"--options", "-no-such-option"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.out, HasSubstr("clBuildProgram failed with CL_"));
}

TEST_F(CheckKernel, FindsIncludesBesideTheFileAndNamesThem) {
  const std::string source = "#include \"factor.h\"\n" + bad_kernel;
  const std::string header = folder.write("my kernels/factor.h", "#define factor 2\n");
  EXPECT_EQ(check(source).status, 0);
  folder.write("my kernels/factor.h", "\nconstant int factor = ;\n");
  EXPECT_THAT(check(source).out, HasSubstr(header + ":2:"));
}

TEST_F(CheckKernel, SaysWhenTheDriverGaveNoLog) {
  const auto outcome = check(bad_kernel, "no_log");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("(-11)"), HasSubstr("the driver gave no build log")));
}

TEST_F(CheckKernel, SurvivesItsDriver) {
  const std::pair<std::string, std::string> faults[] = {
      {"call=clBuildProgram crash", "crashed (Segmentation fault) while building " + file},
      {"call=clCreateContext error=-6", "clCreateContext failed with CL_OUT_OF_HOST_MEMORY (-6)"},
      {"no_device", "cannot build " + file}};
  for (const auto& [fault, message] : faults) {
    const auto outcome = check(good_kernel, fault);
    EXPECT_EQ(outcome.status, 1) << fault;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  const auto hung = check(good_kernel, "call=clBuildProgram hang", {}, {short_patience()});
  EXPECT_EQ(hung.status, 1);
  EXPECT_THAT(hung.err, HasSubstr("driver hung"));
}

TEST_F(CheckKernel, RefusesBadInput) {
  EXPECT_EQ(check(good_kernel, "", {"--device", "no such device"}).status, 2);
  EXPECT_EQ(check(good_kernel, "", {"--device", "none"}).status, 2);
  EXPECT_EQ(check(std::string("\3\2#\7\0\0\1\0 SPIR-V and the like", 28)).status, 2);
  const auto missing = run_faulty("", {"breakeven", "check-kernel", folder / "absent.cl"});
  EXPECT_EQ(missing.status, 2);
  EXPECT_THAT(missing.err, HasSubstr("absent.cl"));
}

}  // namespace
}  // namespace breakeven::test
