// Seeded data for a shape.
#pragma once

#include <map>
#include <memory>

#include "kernels/aligned.h"
#include "kernels/matrix.h"
#include "kernels/random.h"
#include "kernels/reference.h"

namespace breakeven {

/// The `idx` of a random sparse matrix with exactly `shape.blocks()` blocks. LPCNet's sparse layer
/// gets its three gates, of densities 0.05, 0.05 and 0.2.
std::vector<int> random_sparse_index(const Shape& shape, Random& random);

/// Each in (-scale, scale).
Floats random_floats(std::int64_t count, Random& random, float scale = 1);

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

/// What is made of `source`: one for all who hold that of this key at the same time.
template <typename Made, typename Key, typename Source>
std::shared_ptr<Made> shared_while_held(const Key& key, const Source& source) {
  thread_local std::map<Key, std::weak_ptr<Made>> alive;
  std::erase_if(alive, [](const auto& known) { return known.second.expired(); });
  auto made = alive[key].lock();
  if (!made) alive[key] = made = std::make_shared<Made>(source);
  return made;
}

}  // namespace breakeven
