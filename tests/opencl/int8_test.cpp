// The edges of the int8 arithmetic, on the host's side of a call and on the device's, and the probe
// that chooses a dot product.
#include "cases/formats/int8.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "kernels/formats/int8/kernels.h"
#include "kernels/matvec_trial.h"
#include "kernels/opencl/formats.h"
#include "kernels/opencl/matvec/product.h"
#include "tests/support/device.h"

namespace breakeven::opencl {
namespace {

using testing::ElementsAre;

// The floats around each tie between two bytes, where a second rounding shows, and some that
// saturate.
Floats inputs_at_ties() {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  Floats x = {0.0F, -0.0F, 1e-42F, -1e-9F, 1, -1, 3, -3, 1e30F, -1e30F, infinity, -infinity};
  for (int byte = -130; byte < 130; ++byte) {
    const double tie = (byte + 0.5) / 127;
    // The sum with the offset has coarser steps than a small input has.
    for (const double distance :
         {0.0, 0x1p-18 / 127, -0x1p-18 / 127, 0x1p-17 / 127, -0x1p-17 / 127}) {
      const auto near = static_cast<float>(tie + distance);
      x.insert(x.end(), {std::nextafter(near, -2.0F), near, std::nextafter(near, 2.0F)});
    }
  }
  return x;
}

// Ties, and values from which the sum of a positive or a negative weight wraps around.
Floats outputs_at_edges(std::size_t count) {
  constexpr float largest = 0x1.fffff8p30F / int8::sum_unit;
  constexpr std::array edges = {0.0F,
                                0.5F / int8::sum_unit,
                                -1.5F / int8::sum_unit,
                                0x1p-8F,
                                -0x3p-8F,
                                0.3F,
                                -700.1F,
                                largest,
                                -largest};
  Floats out(count);
  for (std::size_t i = 0; i < count; ++i) out[i] = edges[i % edges.size()];
  return out;
}

TEST(Int8Staging, GivesTheReferencesBitsOnEveryInstructionSet) {
  const Floats x = inputs_at_ties();
  const Floats starting_out = outputs_at_edges(x.size());
  std::vector<std::int32_t> sums(x.size());
  for (int i = 0; i < std::ssize(sums); ++i) sums[i] = (i % 2 == 0 ? 1001 : -1001) * i;
  for (const InstructionSet set : all_instruction_sets) {
    if (!has_set(set)) continue;
    const auto& staging = dot_table_for<Int8Kernels>(set);
    for (const std::size_t count : {std::size_t{1}, std::size_t{64}, x.size() - 1}) {
      std::vector<std::uint8_t> bytes(x.size(), 42);
      Floats out = starting_out;
      staging.quantise(bytes.data(), x.data(), count);
      staging.accumulate(out.data(), sums.data(), count);
      for (std::size_t i = 0; i < x.size(); ++i) {
        ASSERT_EQ(bytes[i], i < count ? int8::quantise(x[i]) & 255 : 42)
            << set_name(set) << ' ' << x[i];
        ASSERT_EQ(out[i], i < count ? int8::accumulate(starting_out[i], sums[i]) : starting_out[i])
            << set_name(set) << ' ' << i;
      }
    }
  }
}

class Int8OnDevice : public testing::Test {
 protected:
  void SetUp() override {
    if (!test::test_device()) GTEST_SKIP() << "there is no OpenCL device";
  }

  static Runtime& runtime() { return runtime_of(test::test_device()); }
};

TEST_F(Int8OnDevice, RoundsTiesAndWrapsAroundAsTheHostDoes) {
  const Floats x = inputs_at_ties();
  // Each stream has one input, and one output for each sign. All else in the block is padding.
  std::array<std::int8_t, 32> block{};
  block.fill(99);
  block[0] = 127;
  block[4] = -127;
  const Shape shape = Shape::dense(2, 1).with_batch(std::ssize(x)).with_format(int8::format);
  const Floats starting_out = outputs_at_edges(shape.output_floats());
  const auto make_product = [](Runtime& on, const Operands& operands) {
    // An emulator would spend its time on work-items that have nothing to do.
    if (test::small_tests()) return product_with(on, operands, {2, 8, 4});
    return tuned_product(on, operands);
  };
  for (const Io io : {Io::staged, Io::in_place}) {
    const auto executor = make_launch_executor(Matrix::of(shape, block.data()),
                                               matvec_case("", shape, Weights::once, io), runtime(),
                                               alloc_host_mode, make_product);
    Floats out = starting_out;
    run_once(*executor, shape, out.data(), x.data());
    for (std::size_t i = 0; i < out.size(); ++i) {
      const int sum = block[i % 2 * 4] * int8::quantise(x[i / 2]);
      ASSERT_EQ(out[i], int8::accumulate(starting_out[i], sum))
          << x[i / 2] << " and " << starting_out[i];
    }
  }
}

// AMD's instruction for signed bytes, in plain C, with this way to add the terms to the sum.
Sources imitated_signed_dot(const std::string& addition) {
  return {"#define DOT_AMD_SIGNED", "#define ADD(sum, terms) " + addition,
          "#define TERM(a, b, at) ((char)((a) >> at) * (char)((b) >> at))",
          "#define TERMS(a, b) (TERM(a, b, 0) + TERM(a, b, 8) + TERM(a, b, 16) + TERM(a, b, 24))",
          "#define __builtin_amdgcn_sdot4(a, b, sum, clamp) ADD(sum, TERMS(a, b))"};
}

TEST_F(Int8OnDevice, ASignedDotProductServesUnsignedInputs) {
  EXPECT_TRUE(dot_product_works(runtime(), imitated_signed_dot("(sum + terms)"), 127));
}

TEST_F(Int8OnDevice, ThePortableDotProductServesSignedInputs) {
  EXPECT_TRUE(dot_product_works(runtime(), {}, 0));
}

TEST_F(Int8OnDevice, ADotProductThatSaturatesOrDoesNotBuildIsRefused) {
  EXPECT_FALSE(
      dot_product_works(runtime(), imitated_signed_dot("add_sat(as_int(sum), terms)"), 127));
  EXPECT_FALSE(dot_product_works(runtime(), {"#error this device lacks it"}, 127));
}

TEST_F(Int8OnDevice, TakesItsOwnDotProductWhereItHasOne) {
  const DeviceInfo& device = runtime().info();
  const Sources taken = fastest_dot_product(runtime());
  // A vendor's older devices lack its instruction.
  if (taken.size() == 1 && !device.has_extension("cl_khr_integer_dot_product")) {
    GTEST_SKIP() << "the device has only the portable dot product";
  }
  const Sources form(taken.begin(), taken.end() - 1);
  EXPECT_THAT(dot_product_candidates(device), testing::Contains(form));
  for (const int input_offset : {0, 127})
    EXPECT_TRUE(dot_product_works(runtime(), form, input_offset));
}

TEST(DotProductCandidates, AreTheExtensionAndThenTheVendorsOwn) {
  const auto of = [](const char* platform, const char* extensions) {
    return joined(dot_product_candidates(
        {.platform = platform, .type = "gpu", .version = "OpenCL 3.0", .extensions = extensions}));
  };
  EXPECT_THAT(of("NVIDIA CUDA", "cl_khr_fp64"), ElementsAre("#define DOT_PTX"));
  EXPECT_THAT(of("AMD Accelerated Parallel Processing", ""),
              ElementsAre("#define DOT_AMD_MIXED", "#define DOT_AMD_SIGNED"));
  EXPECT_THAT(
      of("ARM Platform", "cl_arm_integer_dot_product_int8 cl_khr_integer_dot_product"),
      ElementsAre("#define DOT_KHR", "#define DOT_KHR", "-cl-std=CL3.0", "#define DOT_ARM"));
  EXPECT_THAT(of("rusticl", ""), ElementsAre());
}

}  // namespace
}  // namespace breakeven::opencl
