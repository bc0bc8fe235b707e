// The shapes of one node's outputs.
//
// ONNX's library is asked node by node. On a whole graph it loses every size that the graph
// computes, as exported transformers and vocoders do before each Reshape.
#pragma once

#include "workloads/onnx/node.h"

namespace breakeven::graph {

/// A size that depends on the data.
inline constexpr std::int64_t open_size = -1;

/// For each output of a node in plain form, its dims where the rank is known. Throws InputError for
/// a node that no runtime would accept.
std::vector<std::optional<Dims>> infer_shapes(const Node& node, int opset);

bool is_known_operator(const Node& node, int opset);

}  // namespace breakeven::graph
