// Small networks that hold every awkward case.
#pragma once

#include <array>
#include <vector>

#include "kernels/network/check.h"
#include "kernels/network/network_trial.h"

namespace breakeven::test {

/// Outputs that are cut, repeated and kept; rows that fill no quad; a stride; layers with a batch
/// of their own; and some that are called twice.
inline constexpr const char* dense_layers =
    "37x21 1x30@2 48x19:64@2 16x48 5x7#3 7x5#3 9x7#3 70x11#2 3x150";
/// Also sparse ones: with a last partial group, with a batch, and with no block at all.
inline constexpr const char* mixed_layers = "37x21 40x37~0.3@2 33x20~0.5#2 16x4~0.01 18x70@2";

/// The stack with every activation in turn, and every third layer without a bias. Its int8
/// layers take turns with inputs of any range, and with two stated ones.
inline Stack with_every_activation(Stack stack) {
  for (std::size_t i = 0; i < stack.layers.size(); ++i) {
    NetworkLayer& layer = stack.layers[i];
    layer.activation = static_cast<Activation>(i % 5);
    layer.low = -0.25F;
    layer.high = 0.5F;
    if (i % 3 == 2) layer.bias = nullptr;
    layer.matrix.input_range = std::array{0.0F, 0.0F, 1.0F, 3.0F, 0.0F}[i % 5];
  }
  return stack;
}

inline std::vector<NetworkLayer> calls_of(const Stack& stack) {
  std::vector<NetworkLayer> calls;
  calls.reserve(stack.calls());
  for (std::size_t call = 0; call < stack.calls(); ++call) calls.push_back(stack.layer(call));
  return calls;
}

}  // namespace breakeven::test
