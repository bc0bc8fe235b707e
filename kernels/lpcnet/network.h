// LPCNet's network with seeded random weights of the real shapes and sparsity.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "breakeven/executor.h"
#include "kernels/aligned.h"

namespace breakeven {

namespace lpcnet {
inline constexpr int frame_samples = 160;
inline constexpr int features = 102;
inline constexpr int condition = 128;
inline constexpr int lpc_order = 16;
inline constexpr int units_a = 384;
inline constexpr int units_b = 16;
inline constexpr int levels = 256;
inline constexpr float probability_floor = 0.002F;
}  // namespace lpcnet

/// `out = bias + weights x`, the weights column-major with stride `rows`.
struct DenseLayer {
  int rows = 0;
  int cols = 0;
  Floats weights;
  Floats bias;

  [[nodiscard]] Matrix matrix() const { return {Shape::dense(rows, cols), weights.data()}; }
};

/// Vectors of a GRU hold its gates one after the other, in the order z, r, candidate.
struct Network {
  explicit Network(std::uint64_t seed = 1);

  // A convolution's input is its last three frames of input, the oldest first.
  DenseLayer conv1;            ///< 128 x 306
  DenseLayer conv2;            ///< 128 x 384
  DenseLayer dense1;           ///< 128 x 128
  DenseLayer dense2;           ///< 128 x 128
  DenseLayer gru_a_condition;  ///< 1152 x 128, with no tanh

  /// 256 rows of 1152 floats each, picked by the last sample, the prediction and the excitation.
  std::array<Floats, 3> tables;
  Floats gru_a_weights;  ///< the sparse 1152 x 384 matrix
  std::vector<int> gru_a_idx;
  Floats gru_a_diagonal;  ///< 1152
  Floats gru_a_bias;      ///< 1152, part of the recurrent term

  DenseLayer gru_b_input;      ///< 48 x 512: gru_a's state, then the condition
  DenseLayer gru_b_recurrent;  ///< 48 x 16
  DenseLayer dual_fc;          ///< 512 x 16: logit i comes from rows i and 256 + i
  Floats dual_fc_factor;       ///< 512
};

}  // namespace breakeven
