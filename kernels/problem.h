// Seeded data for a shape.
#pragma once

#include <cstdint>
#include <vector>

#include "breakeven/executor.h"
#include "kernels/aligned.h"
#include "kernels/matrix.h"
#include "kernels/random.h"
#include "kernels/reference.h"

namespace breakeven {

/// The `idx` of a random sparse matrix with exactly `shape.blocks()` blocks. LPCNet's sparse layer
/// gets its three gates, of densities 0.05, 0.05 and 0.2.
std::vector<int> random_sparse_index(const Shape& shape, Random& random);

/// `count` weights in (-scale, scale), within what the format allows.
Bytes random_weights(const WeightFormat& format, std::int64_t count, float scale, Random& random);

/// Random values in (-1, 1). LPCNet's two test_vec shapes get test_vec's own data instead.
struct Problem {
  explicit Problem(const Shape& of, std::uint64_t seed = 1);

  [[nodiscard]] Matrix matrix() const { return Matrix::of(shape, weights.data(), idx.data()); }
  [[nodiscard]] Reference reference() const { return {matrix(), x.data(), starting_out.data()}; }
  /// The weights as numbers, in the order in which they are stored.
  [[nodiscard]] Floats values() const;
  void set_values(const Floats& values);

  Shape shape;
  std::vector<int> idx;
  Bytes weights;
  Floats x;
  Floats starting_out;
};

}  // namespace breakeven
