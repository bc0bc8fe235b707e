// The shapes of one node's outputs.
//
// ONNX's library is asked node by node. On a whole graph it loses every size that the graph
// computes, as exported transformers and vocoders do before each Reshape.
#pragma once

#include "workloads/onnx/shapes.h"

namespace breakeven::graph {

/// A size that depends on the data.
inline constexpr std::int64_t open_size = -1;

/// Some exporters write an open size as -1.
inline std::int64_t size_of(const onnx::TensorShapeProto::Dimension& dim) {
  return dim.has_dim_value() && is_extent(dim.dim_value()) ? dim.dim_value() : open_size;
}

/// For a node in plain form. An output has no dims where anything about the node is not understood.
/// Throws InputError for a node that no runtime would accept.
Shapes infer_shapes(const Node& node, int opset);

/// Whether the library knows the operator, or else whether it has a plain form.
bool is_known_operator(const Node& node, int opset);

}  // namespace breakeven::graph
