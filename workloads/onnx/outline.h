// A model without its weights' values.
#pragma once

#include <onnx/onnx_pb.h>

#include <string_view>

namespace breakeven::graph {

/// Parses a model in which each large tensor becomes external data of its length. Protobuf alone
/// would copy the weights, and needs four times the size for 8-bit ones that are not raw bytes.
/// Throws InputError.
onnx::ModelProto parse_outline(std::string_view bytes);

[[noreturn]] void throw_damaged(std::string_view why);
[[noreturn]] void throw_graph_too_large();

}  // namespace breakeven::graph
