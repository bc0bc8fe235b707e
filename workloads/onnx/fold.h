// The arithmetic that a graph does on its own sizes.
#pragma once

#include "workloads/onnx/node.h"

namespace breakeven::graph {

/// The type of the node's outputs, as far as sizes and weights need it.
ElementType output_type(const Node& node);

/// Gives values to the outputs, which have their dims and type, where they are small and follow
/// from what is known of the inputs.
void fold_values(const Node& node, std::span<Tensor* const> outputs);

/// Whether it is one of the arithmetic, logical and comparing operators that are folded.
bool is_elementwise(std::string_view op);

/// Whether the output is the first input again, in another layout or type.
bool only_rearranges(const Node& node);

}  // namespace breakeven::graph
