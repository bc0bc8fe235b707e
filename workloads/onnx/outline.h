// A model without its weights' values.
#pragma once

#include <onnx/onnx_pb.h>

#include <string_view>
#include <vector>

namespace breakeven::graph {

/// Parses a model in which each large tensor becomes external data of its length. Protobuf alone
/// would copy the weights, and needs four times the size for 8-bit ones that are not raw bytes.
/// Throws InputError.
onnx::ModelProto parse_outline(std::string_view bytes);

/// What a message holds under a field's number, also where the installed library lacks that field.
std::vector<std::string> field_contents(const google::protobuf::MessageLite& message, int number);

[[noreturn]] void throw_damaged(std::string_view why);
[[noreturn]] void throw_graph_too_large();

}  // namespace breakeven::graph
