// What turns the int8 kernels' product, which is LPCNet's, into weights times input.
#pragma once

#include <memory>

#include "breakeven/case.h"
#include "breakeven/executor.h"
#include "kernels/aligned.h"

namespace breakeven {

/// The kernels take inputs in [-1, 1], count a weight as 1/128 of its byte, and on x86-64 add each
/// row's sum of weights.
class Int8Scaling {
 public:
  explicit Int8Scaling(const Matrix& matrix);

  /// Takes up changed weights of the same shape. It costs one stream's product.
  void read_weights(const Matrix& matrix);

  /// Whether the stated range lets the kernels take inputs as they are.
  [[nodiscard]] bool keeps_input() const { return stated_scale_ == 1; }
  /// Brings one stream's input into [-1, 1], and returns what it was divided by.
  float scale_input(float* to, const float* x) const;

  /// Sets `out` to `start` plus the true product, where a kernel has added its own to zeros in
  /// `sums`. All three point at `first_row`, and `out` may be either of the others.
  void finish(float* out, const float* start, const float* sums, int first_row, int rows,
              float input_scale) const;

 private:
  float stated_scale_;  // 0 where each call finds its own
  Floats zeros_;        // one stream's input
  Floats offsets_;
  Floats factors_;
};

/// A path's executor as a caller gets it. Other formats than int8 need no change.
std::unique_ptr<Executor> with_scaling(std::unique_ptr<Executor> kernel, const Matrix& matrix,
                                       Weights weights = Weights::once);

}  // namespace breakeven
