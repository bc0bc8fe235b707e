// The examples' kernels pass time-kernel's check, and fail it after each of four slips.
#include <fmt/format.h>

#include "bench/user/function_build.h"
#include "kernels/random.h"
#include "tests/user/time_kernel.h"

namespace breakeven::test {
namespace {

struct KernelExample {
  std::string name;
  std::string flags;
  /// A text of the source, and what takes its place. {0} is a seeded number from 1 to 8.
  std::pair<std::string, std::string> dropped_term;
  std::pair<std::string, std::string> wrong_index;
  /// Follows the lines that find a work-item's place, in each kernel.
  std::string place_line;
  std::string is_last;
};

const KernelExample kernel_examples[] = {
    {"saxpy",
     "--value a=0.5",
     {"y[i] +=", "y[i] ="},
     {"x[i]", "x[(i + {0}) % n]"},
     "get_global_id(0);",
     "i == n - 1"},
    {"fir",
     "--length x=n+63 --length taps=64 --out y --once taps",
     {"sum +=", "if (k != {0}) sum +="},
     {"x[i + k]", "x[i + k - (k == {0})]"},
     "get_global_id(0);",
     "i == n - 1"},
    {"blur",
     "--kernel rows,columns --function blur --global n,n --length image=n*n --length across=n*n "
     "--length blurred=n*n --length weights=31 --out blurred --once weights",
     {"sum +=", "if (k != {0}) sum +="},
     {"0, n - 1)", "0, n - 1 - {0})"},
     "get_global_id(1);",
     "x == n - 1 && y == n - 1"},
    {"nbody",
     "--kernel accelerate,move --function nbody --steps 10 --value dt=0.001",
     {"pull +=", "if (j != {0}) pull +="},
     {"dt * velocity[i]", "dt * velocity[max(i - {0}, 0)]"},
     "get_global_id(0);",
     "i == get_global_size(0) - 1"}};

class ExampleKernel : public TimeKernel, public ::testing::WithParamInterface<int> {
 protected:
  Outcome time_example(const std::string& kernel, const std::string& sizes) {
    return time_files(folder.write("kernel.cl", kernel), stem + ".c",
                      split_words(example.flags + " --quick --sizes " + sizes));
  }

  const KernelExample& example = kernel_examples[GetParam()];
  const std::string stem = source_file(fmt::format("examples/{0}/{0}", example.name));
  const std::string source = contents(stem + ".cl");
};

TEST_P(ExampleKernel, PassesAsItIs) {
  const Outcome outcome = time_example(source, "16,100");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(offloaded_sizes(), ::testing::ElementsAre(16, 100));
}

TEST_P(ExampleKernel, FailsAfterEachSlip) {
  Random random(GetParam());
  const std::string& line = example.place_line;
  for (const auto& [right, wrong] : {{line, line + " return;"},
                                     example.dropped_term,
                                     example.wrong_index,
                                     {line, line + " if (" + example.is_last + ") return;"}}) {
    // Where both kernels have the text, the seed chooses one.
    const std::size_t at = random.bits() % 2 == 0 ? source.find(right) : source.rfind(right);
    const std::string mutant = std::string(source).replace(
        at, right.size(), fmt::format(fmt::runtime(wrong), 1 + random.bits() % 8));
    const std::uint64_t n = 32 + random.bits() % 300;
    SCOPED_TRACE(fmt::format("n = {}\n{}", n, mutant));
    expect_one_message(time_example(mutant, std::to_string(n)), 1, "wrong answer");
  }
}

INSTANTIATE_TEST_SUITE_P(Each, ExampleKernel, ::testing::Range<int>(0, std::size(kernel_examples)),
                         [](const auto& each) { return kernel_examples[each.param].name; });

}  // namespace
}  // namespace breakeven::test
