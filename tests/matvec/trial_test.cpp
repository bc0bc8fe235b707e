// The benchmark's own check must be able to fail.
#include <gtest/gtest.h>

#include "breakeven/error.h"
#include "kernels/cpu/one_core.h"
#include "kernels/matvec_trial.h"

namespace breakeven::test {
namespace {

TEST(cpu_trial, notices_an_each_call_path_that_keeps_its_first_weights) {
  const Shape shape = Shape::dense(33, 20);
  const MatvecFactory reads_each_time = [](const Matrix& matrix, const Case&, const DevicePtr&) {
    return make_scalar_executor(matrix);
  };
  const MatvecFactory keeps_a_copy = [](const Matrix& matrix, const Case&, const DevicePtr&) {
    const Floats copy(matrix.weights, matrix.weights + matrix.weight_floats());
    return executor_of([copy, of = matrix.shape](float* out, const float* x) {
      make_scalar_executor({of, copy.data()})->run(out, x);
    });
  };
  const Case each_call = matvec_case("", shape, Weights::each_call);
  const auto once = make_matvec_trial(keeps_a_copy, matvec_case("", shape), nullptr);
  const auto honest = make_matvec_trial(reads_each_time, each_call, nullptr);
  EXPECT_THROW(make_matvec_trial(keeps_a_copy, each_call, nullptr)->check(), WrongAnswer);
  // The weights that the trials share are as they were.
  EXPECT_NO_THROW(honest->check());
  EXPECT_NO_THROW(once->check());
}

}  // namespace
}  // namespace breakeven::test
