// One product on arrays that show any access outside them.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>
#include <vector>

#include "kernels/problem.h"

namespace breakeven::test {

/// Where a call's arrays lie.
struct Placement {
  /// Elements by which the weights, the input and the output miss a 64-byte boundary.
  int weights = 0;
  int x = 0;
  int out = 0;
  /// Instead, the weights and the input touch a page that cannot be read.
  enum class Fence { none, before, after } fence = Fence::none;
};

using MakeExecutor = std::function<std::unique_ptr<Executor>(const Matrix&)>;

/// A problem and its references. In the arrays that an executor gets, the weights and the input end
/// with their heap block, for AddressSanitizer; what lies before them or between columns is NaN;
/// and the output lies between guard values.
class GuardedCall {
 public:
  explicit GuardedCall(Problem problem);
  explicit GuardedCall(const Shape& shape) : GuardedCall(Problem(shape)) {}

  [[nodiscard]] const Shape& shape() const { return problem_.shape; }

  /// Makes two calls with different inputs, and checks both.
  [[nodiscard]] testing::AssertionResult check(const MakeExecutor& make,
                                               const Placement& placement = {}) const;

 private:
  Problem problem_;
  Floats other_x_;
  Reference reference_;
  Reference other_reference_;
};

/// A sparse problem with these very blocks.
Problem problem_with_index(const Shape& shape, std::vector<int> idx);

}  // namespace breakeven::test
