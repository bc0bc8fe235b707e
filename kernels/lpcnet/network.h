// LPCNet's network with seeded random weights of the real shapes and sparsity.
#pragma once

#include <array>

#include "cases/lpcnet.h"
#include "kernels/problem.h"

namespace breakeven {

/// The amplitude at which a sum of `terms` products has `gain` times the spread of its inputs.
inline float amplitude_for(float gain, std::int64_t terms) {
  return gain * std::sqrt(3.0F / static_cast<float>(terms));
}

/// `out = bias + weights x`, the weights column-major with stride `rows`.
struct DenseLayer {
  int rows;
  int cols;
  Floats weights;
  Floats bias;

  [[nodiscard]] Matrix matrix() const { return {Shape::dense(rows, cols), weights.data()}; }
};

/// The gains give every activation an input with a spread near 1, so that the states neither
/// saturate nor die out. The recurrent gains are small enough for a rounding error to fade, which
/// lets a float64 replay follow a float32 run for any number of frames.
struct Network {
  explicit Network(std::uint64_t seed = 1) : random(seed) {
    for (float& factor : dual_fc_factor) factor += 1.25F;
  }

  Floats draw(std::int64_t count, float scale) { return random_floats(count, random, scale); }
  DenseLayer layer(int rows, int cols, float gain) {
    return {rows, cols, draw(rows * cols, amplitude_for(gain, cols)), draw(rows, 0.2F)};
  }

  /// Vectors of a GRU hold its gates one after the other, in the order z, r, candidate.
  static constexpr int gates_a = 3 * lpcnet::units_a;
  static constexpr int gates_b = 3 * lpcnet::units_b;
  Random random;

  // A convolution's input is its last three frames of input, the oldest first.
  DenseLayer conv1 = layer(lpcnet::condition, 3 * lpcnet::features, 1.5F);
  DenseLayer conv2 = layer(lpcnet::condition, 3 * lpcnet::condition, 1.5F);
  DenseLayer dense1 = layer(lpcnet::condition, lpcnet::condition, 1.5F);
  DenseLayer dense2 = layer(lpcnet::condition, lpcnet::condition, 1.5F);
  DenseLayer gru_a_condition = layer(gates_a, lpcnet::condition, 0.6F);  ///< with no tanh

  /// A row for each level of the last sample, of the prediction and of the excitation.
  std::array<Floats, 3> tables = {draw(lpcnet::levels * gates_a, 0.8F),
                                  draw(lpcnet::levels* gates_a, 0.8F),
                                  draw(lpcnet::levels* gates_a, 0.8F)};
  Shape gru_a_shape = lpcnet_sparse_shape();
  std::vector<int> gru_a_idx = random_sparse_index(gru_a_shape, random);
  Floats gru_a_weights = draw(Matrix{gru_a_shape, nullptr, gru_a_idx.data()}.weight_floats(),
                              amplitude_for(0.8F, gru_a_shape.nonzeros() / gates_a));
  Floats gru_a_diagonal = draw(gates_a, 0.5F);
  Floats gru_a_bias = draw(gates_a, 0.2F);  ///< part of the recurrent term

  /// Its input is gru_a's state, and then the condition.
  DenseLayer gru_b_input = layer(gates_b, lpcnet::units_a + lpcnet::condition, 2.0F);
  DenseLayer gru_b_recurrent = layer(gates_b, lpcnet::units_b, 0.8F);
  /// Logit i comes from rows i and 256 + i.
  DenseLayer dual_fc = layer(2 * lpcnet::levels, lpcnet::units_b, 1.5F);
  Floats dual_fc_factor = draw(2 * lpcnet::levels, 0.5F);
};

}  // namespace breakeven
