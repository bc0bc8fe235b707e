// The shapes, types and values of one node's outputs.
//
// ONNX's library is asked node by node. On a whole graph it loses every size that the graph
// computes, as exported transformers and vocoders do before each Reshape.
#pragma once

#include "workloads/onnx/node.h"

namespace breakeven::graph {

/// For each output, its dims where the rank is known.
using Shapes = std::vector<std::optional<Dims>>;

/// The shapes that the library gets wrong or does not know, since it may be years behind. Empty
/// where the operator is left to it. The inputs must have their dims.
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
