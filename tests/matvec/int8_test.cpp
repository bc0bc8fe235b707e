// The corners of the int8 arithmetic on the CPU, bit for bit.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>

#include "cases/formats/int8.h"
#include "kernels/cpu/one_core.h"
#include "kernels/formats/int8/kernels.h"
#include "tests/matvec/guarded_call.h"

namespace breakeven::test {
namespace {

Shape int8_dense(int rows, int cols, int batch = 1) {
  return Shape::dense(rows, cols).with_batch(batch).with_format(int8::format);
}

Shape int8_sparse(int rows, int cols, double density, int batch = 1) {
  return Shape::sparse(rows, cols, density).with_batch(batch).with_format(int8::format);
}

class cpu_int8 : public testing::TestWithParam<InstructionSet> {
 protected:
  void SetUp() override {
    if (!has_set(GetParam())) GTEST_SKIP() << "this processor lacks the set";
  }

  static testing::AssertionResult is_right(Problem problem) {
    const auto make = [](const Matrix& matrix) { return make_simd_executor(matrix, GetParam()); };
    return GuardedCall(std::move(problem)).check(make, {.fence = Placement::Fence::after});
  }
};

TEST_P(cpu_int8, has_every_tile) {
  for (int rows = 1; rows <= 137; rows += 4) {
    EXPECT_TRUE(is_right(Problem(int8_dense(rows + rows / 20, 1 + rows * 7 % 73))));
  }
  for (const int rows : {8, 16, 32, 40, 48, 64}) {
    for (const int batch : {2, 3, 5, 9, 16}) {
      EXPECT_TRUE(is_right(Problem(int8_dense(rows, 9, batch))));
    }
  }
}

TEST_P(cpu_int8, takes_more_columns_and_streams_than_its_buffers) {
  for (const Shape& shape :
       {int8_dense(9, 8192), int8_dense(17, 16387), int8_dense(17, 1027, 7), int8_dense(9, 5, 73),
        int8_dense(16, 4, 721), int8_sparse(16, 8192, 0.1), int8_sparse(19, 8195, 1),
        int8_sparse(70, 9001, 0.0005), int8_sparse(9, 2048, 0.1, 31),
        int8_sparse(9, 2049, 0.1, 9)}) {
    EXPECT_TRUE(is_right(Problem(shape)));
  }
}

// With AVX2, two inputs of 255 and a pair of weights at its limit do not fit 16 bits.
TEST_P(cpu_int8, is_right_just_past_the_l2_cache) {
  EXPECT_TRUE(is_right(Problem(int8_dense(1053, 2001))));
}

TEST_P(cpu_int8, saturates_its_inputs_and_never_its_sums) {
  for (const Shape& shape :
       {int8_dense(70, 83), int8_dense(64, 600, 7), int8_dense(8, 8200), int8_sparse(40, 83, 0.6),
        int8_sparse(32, 83, 0.6, 9), int8_sparse(9, 8200, 0.3)}) {
    Problem problem(shape);
    for (float& x : problem.x) x *= 5;
    problem.x[0] = std::numeric_limits<float>::infinity();
    problem.x[1] = -1e30F;
    problem.x[2] = 400;
    EXPECT_TRUE(is_right(std::move(problem)));
  }
}

// A multiply and a separate add round some of these the other way.
TEST_P(cpu_int8, rounds_each_input_between_two_bytes_as_upstream) {
  Problem problem(int8_dense(8, 7 * 256));
  for (int col = 0; col < problem.shape.cols(); ++col) {
    const int byte = col / 7 - 128;
    const float tie = (static_cast<float>(byte) + 0.5F) / 127;
    problem.x[col] = tie + static_cast<float>(col % 7 - 3) * 0x1p-25F;
  }
  EXPECT_TRUE(is_right(std::move(problem)));
}

TEST_P(cpu_int8, wraps_around_on_overflow) {
  for (const Shape& shape : {int8_dense(19, 64), int8_dense(64, 64, 6), int8_sparse(19, 64, 1)}) {
    Problem problem(shape);
    std::ranges::fill(problem.weights, std::byte{64});
    std::ranges::fill(problem.x, 1.0F);
    Floats out(shape.output_floats(), 132100);  // just under 2^31 / 16256
    make_simd_executor(problem.matrix(), GetParam())->run(out.data(), problem.x.data());
    const float wrapped = int8::accumulate(132100, std::int64_t{64} * 64 * int8::quantise(1));
    EXPECT_LT(wrapped, 0);
    EXPECT_THAT(out, testing::Each(wrapped));
  }
}

TEST_P(cpu_int8, overwrites_its_output_in_the_scaled_form) {
  for (const Shape& shape : {int8_dense(128, 192), int8_dense(75, 21), int8_dense(19, 8200),
                             int8_sparse(75, 90, 0.3), int8_sparse(19, 8201, 0.2)}) {
    const Problem problem(shape);
    const Floats& scale = problem.starting_out;
    std::vector<int> sums(shape.rows());
    for_each_int8(problem.matrix(), [&](int row, int col, int weight) {
      sums[row] += weight * int8::quantise(problem.x[col]);
    });
    std::vector<float> expected(shape.rows() + 1, 7);
    for (int i = 0; i < shape.rows(); ++i) expected[i] = static_cast<float>(sums[i]) * scale[i];
    std::vector<float> out(shape.rows(), NAN);
    out.push_back(7);
    dot_table_for<Int8Kernels>(GetParam())
        .scaled(out.data(), problem.weights.data(),
                shape.is_sparse() ? problem.idx.data() : nullptr, scale.data(), shape.rows(),
                shape.cols(), problem.x.data());
    EXPECT_EQ(out, expected) << shape.text();
  }
}

std::string name_of_set(const testing::TestParamInfo<InstructionSet>& set) {
  return set_name(set.param);
}

INSTANTIATE_TEST_SUITE_P(base, cpu_int8, testing::ValuesIn(all_instruction_sets), name_of_set);
INSTANTIATE_TEST_SUITE_P(dot, cpu_int8, testing::ValuesIn(dot_product_sets), name_of_set);

}  // namespace
}  // namespace breakeven::test
