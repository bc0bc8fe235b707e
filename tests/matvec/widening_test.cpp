// The CPU's kernels for weights that are widened to float32.
#include <cmath>

#include "kernels/cpu/one_core.h"
#include "tests/matvec/guarded_call.h"

namespace breakeven::test {
namespace {

template <typename Check>
void for_each_widened(Check check) {
  for (const WeightFormat& format : weight_formats()) {
    if (format.bytes != 2) continue;
    for (const InstructionSet set : all_instruction_sets) {
      SCOPED_TRACE(std::string(format.name) + " with " + set_name(set));
      if (has_set(set)) check(format, set);
    }
  }
}

TEST(cpu_widening, gives_the_value_of_every_pattern_of_bits) {
  constexpr int count = 1 << 16;
  std::vector<std::uint16_t> weights(count);
  for (int i = 0; i < count; ++i) weights[i] = i;
  for_each_widened([&](const WeightFormat& format, InstructionSet set) {
    std::vector<float> values(count);
    format.decode(values.data(), weights.data(), count);
    std::vector<float> out(count);
    const float one = 1;
    make_simd_executor(Matrix::of(Shape::dense(count, 1).with_format(format), weights.data()), set)
        ->run(out.data(), &one);
    for (int i = 0; i < count; ++i) {
      if (out[i] == values[i] || (std::isnan(out[i]) && std::isnan(values[i]))) continue;
      FAIL() << "bits " << i << " are " << values[i] << ", not " << out[i];
    }
  });
}

TEST(cpu_widening, is_right_across_bands_and_panels) {
  for_each_widened([](const WeightFormat& format, InstructionSet set) {
    const auto make = [&](const Matrix& matrix) { return make_simd_executor(matrix, set); };
    for (const Shape& shape : {Shape::dense(3, 40, 2), Shape::dense(3, 1600, 2).with_batch(2),
                               Shape::dense(145, 35, 150), Shape::dense(67, 100, 70).with_batch(3),
                               Shape::dense(515, 510, 1).with_batch(2), Shape::dense(515, 515, 517),
                               Shape::dense(53000, 5)}) {
      EXPECT_TRUE(
          GuardedCall(shape.with_format(format)).check(make, {.fence = Placement::Fence::after}));
    }
  });
}

}  // namespace
}  // namespace breakeven::test
