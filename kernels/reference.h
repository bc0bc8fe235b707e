// The right result of a product: in float64, or to the bit for int8.
#pragma once

#include <cstdint>
#include <vector>

#include "breakeven/executor.h"

namespace breakeven {

/// What `out` must hold after one call.
class Reference {
 public:
  Reference(const Matrix& matrix, const float* x, const float* starting_out);

  /// Throws WrongAnswer, naming the first element that is further from the float64 result than
  /// the format's tolerance, which is none for int8. Rows whose weights are not finite pass.
  void check(const float* out, double input_error = 0) const;

  [[nodiscard]] const std::vector<double>& expected() const { return expected_; }
  /// For each element, |starting out| + sum of |w x|.
  [[nodiscard]] const std::vector<double>& magnitude() const { return magnitude_; }

 private:
  void add_floats(const Matrix& matrix, const float* x, std::int64_t first);
  void add_quantised(const Matrix& matrix, const float* x, std::int64_t first);

  int rows_;
  double tolerance_;
  double flushed_;  // the most that flushing denormals to zero can change a sum by
  std::vector<double> expected_;
  std::vector<double> magnitude_;
};

}  // namespace breakeven
