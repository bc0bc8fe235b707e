#include "workloads/onnx/node.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/input/text.h"
#include "workloads/onnx/outline.h"

namespace breakeven::graph {
namespace {

struct PlainForm {
  std::string_view op;
  /// Where the plain operator's inputs are.
  std::vector<std::size_t> inputs;
  std::vector<std::string_view> stands_for;
};

// "com.microsoft" is ONNX Runtime's domain, which its quantiser and its optimiser write.
const std::vector<PlainForm>& plain_forms() {
  static const std::vector<PlainForm> forms = {
      {"MatMul",
       {0, 1},
       {"Gemm", "MatMulInteger", "com.microsoft.DynamicQuantizeMatMul", "com.microsoft.FusedGemm",
        "com.microsoft.FusedMatMul", "com.microsoft.MatMulInteger16", "com.microsoft.MatMulNBits",
        "com.microsoft.MatMulIntegerToFloat"}},
      {"MatMul", {0, 3}, {"QLinearMatMul", "com.microsoft.QGemm"}},
      {"Conv", {0, 1}, {"ConvInteger", "com.microsoft.FusedConv"}},
      {"Conv", {0, 3}, {"QLinearConv"}},
      {"LSTM", {0, 1, 2}, {"com.microsoft.DynamicQuantizeLSTM"}},
      {"Add", {0, 3}, {"com.microsoft.QLinearAdd", "com.microsoft.QLinearMul"}},
      {"Gather", {2, 0}, {"com.microsoft.EmbedLayerNormalization"}},
      {"AveragePool", {0}, {"com.microsoft.QLinearAveragePool"}},
      {"GlobalAveragePool", {0}, {"com.microsoft.QLinearGlobalAveragePool"}},
      // No other input has a say in these shapes, and Debian 12's library lacks most of them.
      {"SameShape",
       {0},
       {"Gelu",
        "GroupNormalization",
        "LayerNormalization",
        "Mish",
        "RMSNormalization",
        "RotaryEmbedding",
        "ScatterElements",
        "ScatterND",
        "SimplifiedLayerNormalization",
        "Swish",
        "com.microsoft.BiasGelu",
        "com.microsoft.FastGelu",
        "com.microsoft.Gelu",
        "com.microsoft.QLinearLeakyRelu",
        "com.microsoft.QLinearSigmoid",
        "com.microsoft.QLinearSoftmax",
        "com.microsoft.QuickGelu",
        "com.microsoft.RotaryEmbedding",
        "com.microsoft.SkipLayerNormalization",
        "com.microsoft.SkipSimplifiedLayerNormalization"}},
      {"QuantizeLinear", {0, 1, 2}, {"com.microsoft.QuantizeLinear"}},
      {"DequantizeLinear", {0, 1, 2}, {"com.microsoft.DequantizeLinear"}},
      {"Attention", {0}, {"com.microsoft.GroupQueryAttention", "com.microsoft.MultiHeadAttention"}},
      {"ProjectedAttention", {0, 1}, {"com.microsoft.Attention", "com.microsoft.QAttention"}},
  };
  return forms;
}

Tensor& replace_with_view(Node& node, std::size_t index, Tensors& tensors) {
  const Tensor& operand = node.required(index);
  Tensor& view = tensors.emplace_back(Tensor{.dims = operand.dims,
                                             .type = operand.type,
                                             .constant = operand.constant,
                                             .from = {&operand},
                                             .alias_of = &operand.original()});
  node.inputs[index] = &view;
  return view;
}

void transpose_operand(Node& node, std::size_t index, Tensors& tensors) {
  std::optional<Dims>& dims = replace_with_view(node, index, tensors).dims;
  if (dims && dims->size() >= 2) std::swap(dims->back(), dims->end()[-2]);
}

// Its weights are packed into bytes, and only the attributes have their shape.
void unpack_operand(Node& node, Tensors& tensors) {
  Tensor& weights = replace_with_view(node, 1, tensors);
  weights.dims = {node.integer("K", 0), node.integer("N", 0)};
  if (std::ranges::min(*weights.dims) < 1) node.refuse("lacks K or N");
  const std::int64_t bits = node.integer("bits", 4);
  if (bits != weights.type.bits)
    weights.type = {bits == 4 ? "uint4" : bits == 2 ? "uint2" : "unknown"};
}

}  // namespace

const Tensor& Node::required(std::size_t index) const {
  if (input(index) == nullptr) refuse("lacks an input");
  return *inputs[index];
}

const onnx::AttributeProto* Node::attribute(const std::string& key) const {
  const auto found = attributes.find(key);
  return found == attributes.end() ? nullptr : found->second;
}

std::int64_t Node::integer(const std::string& key, std::int64_t otherwise) const {
  const onnx::AttributeProto* found = attribute(key);
  return found != nullptr ? std::clamp(found->i(), -max_extent, max_extent) : otherwise;
}

std::optional<Dims> Node::integers(const std::string& key, std::optional<std::size_t> index) const {
  std::vector<double> values;
  if (const onnx::AttributeProto* found = attribute(key)) {
    values.assign(found->ints().begin(), found->ints().end());
  } else if (const Tensor* tensor = index ? input(*index) : nullptr) {
    if (!tensor->values) return std::nullopt;
    values = *tensor->values;
  }
  Dims list(values.size());
  std::ranges::transform(values, list.begin(), clamped_integer);
  return list;
}

void Node::refuse(std::string_view why) const {
  throw_damaged(fmt::format("the node {} {}", excerpt(name), why));
}

Node in_plain_form(Node node, Tensors& tensors) {
  const auto form = std::ranges::find_if(plain_forms(), [&](const PlainForm& known) {
    return std::ranges::count(known.stands_for, node.op) > 0;
  });
  if (form == plain_forms().end()) return node;
  std::vector<const Tensor*> inputs;
  for (const std::size_t index : form->inputs) inputs.push_back(node.input(index));
  node.inputs = std::move(inputs);

  if (node.integer("transA", 0) != 0) transpose_operand(node, 0, tensors);
  if (node.integer("transB", 0) != 0) transpose_operand(node, 1, tensors);
  if (node.op.ends_with("MatMulNBits")) unpack_operand(node, tensors);
  if (node.op.ends_with("DynamicQuantizeLSTM")) {
    for (const std::size_t index : {1, 2}) transpose_operand(node, index, tensors);
  }
  node.op = form->op;
  if (node.op == "Gather") node.outputs = 1;
  return node;
}

}  // namespace breakeven::graph
