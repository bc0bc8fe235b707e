// The shapes that ONNX's library gets wrong or does not know, since it may be years behind.
#pragma once

#include "workloads/onnx/node.h"

namespace breakeven::graph {

/// For each output, its dims where the rank is known.
using Shapes = std::vector<std::optional<Dims>>;

/// Empty where the operator is left to the library. The inputs must have their dims.
std::optional<Shapes> own_shapes(const Node& node);

struct Contraction {
  Dims output;
  /// The terms that are summed into each output.
  double depth = 1;
};

std::optional<Contraction> einsum_sizes(const Node& node);

struct AttentionSizes {
  /// Each is [batch, heads, positions, head size]. The keys and values include the past ones.
  Dims queries;
  Dims keys;
  Dims values;
};

std::optional<AttentionSizes> attention_sizes(const Node& node);

}  // namespace breakeven::graph
