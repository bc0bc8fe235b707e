#include "kernels/lpcnet/network.h"

#include <cmath>

#include "cases/lpcnet.h"
#include "kernels/problem.h"
#include "kernels/random.h"

namespace breakeven {
namespace {

Floats uniform_floats(std::int64_t count, float amplitude, Random& random) {
  Floats values(count);
  for (float& value : values) value = amplitude * random.symmetric();
  return values;
}

// The amplitude at which a sum of `terms` products has `gain` times the spread of its inputs.
float amplitude_for(float gain, int terms) {
  return gain * std::sqrt(3.0F / static_cast<float>(terms));
}

DenseLayer random_layer(int rows, int cols, float gain, Random& random) {
  return {rows, cols, uniform_floats(rows * cols, amplitude_for(gain, cols), random),
          uniform_floats(rows, 0.2F, random)};
}

}  // namespace

// The gains give every activation an input with a spread near 1, so that the states neither
// saturate nor die out. The recurrent gains are small enough for a rounding error to fade, which
// lets a float64 replay follow a float32 run for any number of frames.
Network::Network(std::uint64_t seed) {
  using namespace lpcnet;
  Random random(seed);
  conv1 = random_layer(condition, 3 * features, 1.5F, random);
  conv2 = random_layer(condition, 3 * condition, 1.5F, random);
  dense1 = random_layer(condition, condition, 1.5F, random);
  dense2 = random_layer(condition, condition, 1.5F, random);
  gru_a_condition = random_layer(3 * units_a, condition, 0.6F, random);
  for (Floats& table : tables) table = uniform_floats(levels * 3 * units_a, 0.8F, random);

  const Shape sparse = lpcnet_sparse_shape();
  gru_a_idx = random_sparse_index(sparse, random);
  const auto terms = static_cast<int>(sparse.nonzeros() / sparse.rows());
  gru_a_weights = uniform_floats(Matrix{sparse, nullptr, gru_a_idx.data()}.weight_floats(),
                                 amplitude_for(0.8F, terms), random);
  gru_a_diagonal = uniform_floats(3 * units_a, 0.5F, random);
  gru_a_bias = uniform_floats(3 * units_a, 0.2F, random);

  gru_b_input = random_layer(3 * units_b, units_a + condition, 2.0F, random);
  gru_b_recurrent = random_layer(3 * units_b, units_b, 0.8F, random);
  dual_fc = random_layer(2 * levels, units_b, 1.5F, random);
  dual_fc_factor = uniform_floats(2 * levels, 0.5F, random);
  for (float& factor : dual_fc_factor) factor += 1.25F;
}

}  // namespace breakeven
