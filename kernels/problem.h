// Seeded data for a shape, and its float64 reference.
#pragma once

#include <cstdint>
#include <vector>

#include "breakeven/executor.h"
#include "kernels/aligned.h"
#include "kernels/random.h"

namespace breakeven {

/// The `idx` of a random sparse matrix with exactly `shape.blocks()` blocks. LPCNet's sparse layer
/// gets its three gates, of densities 0.05, 0.05 and 0.2.
std::vector<int> random_sparse_index(const Shape& shape, Random& random);

/// Throws InputError for null arrays, and for an `idx` that does not fit the shape.
void check_matrix(const Matrix& matrix);

/// What `out` must hold after one call.
class Reference {
 public:
  Reference(const Matrix& matrix, const float* x, const float* starting_out);

  /// Throws WrongAnswer, naming the first element that is further from the float64 result than
  /// 16 epsilon (|starting out| + sum of |w x|). That allows any order of float32 additions on
  /// data of mixed signs, and rejects a missing term or reduced precision. Rows whose weights
  /// are not finite pass.
  void check(const float* out) const;

  [[nodiscard]] const std::vector<double>& expected() const { return expected_; }
  /// For each element, |starting out| + sum of |w x|.
  [[nodiscard]] const std::vector<double>& magnitude() const { return magnitude_; }

 private:
  int rows_;
  double flushed_;  // the most that flushing denormals to zero can change a sum by
  std::vector<double> expected_;
  std::vector<double> magnitude_;
};

/// Random values in (-1, 1). LPCNet's two test_vec shapes get test_vec's own data instead.
struct Problem {
  explicit Problem(const Shape& of, std::uint64_t seed = 1);

  [[nodiscard]] Matrix matrix() const { return {shape, weights.data(), idx.data()}; }
  [[nodiscard]] Reference reference() const { return {matrix(), x.data(), starting_out.data()}; }

  Shape shape;
  std::vector<int> idx;
  Floats weights;
  Floats x;
  Floats starting_out;
};

}  // namespace breakeven
