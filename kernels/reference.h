// The right result of a product: in float64, with int8 inputs rounded as the kernels do.
#pragma once

#include <fmt/format.h>

#include <cmath>

#include "breakeven/error.h"
#include "breakeven/executor.h"

namespace breakeven {

/// Returns how far `found` is from `expected`. Where that is over `bound`, it throws WrongAnswer
/// with a message that starts with `what`.
template <typename... Args>
double require_near(auto found, double expected, double bound, fmt::format_string<Args...> what,
                    Args&&... args) {
  const double distance = std::abs(found - expected);
  if (distance <= bound) return distance;
  throw WrongAnswer(fmt::format("{} is {}, not {:.9g} within {:.2g}",
                                fmt::format(what, std::forward<Args>(args)...), found, expected,
                                bound));
}

/// For int8: the kernels' own arithmetic, to the bit, or that of an executor `with_scaling`.
enum class Int8Form { kernel, scaled };

/// What `out` must hold after one call.
class Reference {
 public:
  Reference(const Matrix& matrix, const float* x, const float* starting_out,
            Int8Form form = Int8Form::kernel);

  /// Throws WrongAnswer, naming the first element that is further from the float64 result than
  /// `tolerance` times its `magnitude`. Rows whose weights are not finite pass.
  void check(const float* out, double input_error = 0) const;

  [[nodiscard]] double tolerance() const { return tolerance_; }
  [[nodiscard]] const std::vector<double>& expected() const { return expected_; }
  /// For each element, |starting out| + sum of |w x|.
  [[nodiscard]] const std::vector<double>& magnitude() const { return magnitude_; }

 private:
  int rows_;
  double tolerance_;
  double flushed_;  // the most that flushing denormals to zero can change a sum by
  std::vector<double> expected_;
  std::vector<double> magnitude_;
};

}  // namespace breakeven
