#include "kernels/lpcnet/network.h"

#include <cmath>

#include "cases/lpcnet.h"
#include "kernels/problem.h"
#include "kernels/random.h"

namespace breakeven {
namespace {

// The amplitude at which a sum of `terms` products has `gain` times the spread of its inputs.
float amplitude_for(float gain, int terms) {
  return gain * std::sqrt(3.0F / static_cast<float>(terms));
}

DenseLayer random_layer(int rows, int cols, float gain, Random& random) {
  return {rows, cols, random_floats(rows * cols, random, amplitude_for(gain, cols)),
          random_floats(rows, random, 0.2F)};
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
  for (Floats& table : tables) table = random_floats(levels * 3 * units_a, random, 0.8F);

  const Shape sparse = lpcnet_sparse_shape();
  gru_a_idx = random_sparse_index(sparse, random);
  const auto terms = static_cast<int>(sparse.nonzeros() / sparse.rows());
  gru_a_weights = random_floats(Matrix{sparse, nullptr, gru_a_idx.data()}.weight_floats(), random,
                                amplitude_for(0.8F, terms));
  gru_a_diagonal = random_floats(3 * units_a, random, 0.5F);
  gru_a_bias = random_floats(3 * units_a, random, 0.2F);

  gru_b_input = random_layer(3 * units_b, units_a + condition, 2.0F, random);
  gru_b_recurrent = random_layer(3 * units_b, units_b, 0.8F, random);
  dual_fc = random_layer(2 * levels, units_b, 1.5F, random);
  dual_fc_factor = random_floats(2 * levels, random, 0.5F);
  for (float& factor : dual_fc_factor) factor += 1.25F;
}

}  // namespace breakeven
