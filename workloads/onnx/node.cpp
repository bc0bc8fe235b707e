#include "workloads/onnx/node.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/input/text.h"
#include "support/lists.h"

namespace breakeven::graph {
namespace {

struct PlainForm {
  std::string_view op;
  /// Where the plain operator's inputs are.
  std::vector<std::size_t> inputs;
  std::vector<std::string_view> stands_for;
};

// "com.microsoft" is ONNX Runtime's domain, which its quantiser and its optimiser write.
const std::vector<PlainForm> plain_forms = {
    {"MatMul",
     {0, 1},
     {"Gemm", "MatMulInteger", "com.microsoft.DynamicQuantizeMatMul", "com.microsoft.FusedGemm",
      "com.microsoft.FusedMatMul", "com.microsoft.MatMulInteger16", "com.microsoft.MatMulNBits",
      "com.microsoft.MatMulIntegerToFloat", "ai.onnx.ml.LinearClassifier",
      "ai.onnx.ml.LinearRegressor"}},
    {"MatMul", {0, 3}, {"QLinearMatMul", "com.microsoft.QGemm"}},
    {"Conv",
     {0, 1},
     {"ConvInteger", "DeformConv", "com.microsoft.FusedConv", "com.microsoft.nchwc.Conv"}},
    {"Conv", {0, 3}, {"QLinearConv", "com.microsoft.QLinearConv"}},
    {"LSTM", {0, 1, 2}, {"com.microsoft.DynamicQuantizeLSTM"}},
    {"Add", {0, 3}, {"com.microsoft.QLinearAdd", "com.microsoft.QLinearMul"}},
    {"Gather", {2, 0}, {"com.microsoft.EmbedLayerNormalization"}},
    {"Pool",
     {0},
     {"AveragePool", "LpPool", "MaxPool", "com.microsoft.QLinearAveragePool",
      "com.microsoft.nchwc.AveragePool", "com.microsoft.nchwc.MaxPool"}},
    {"PoolChannelsLast", {0}, {"com.microsoft.NhwcMaxPool"}},
    {"GlobalPool",
     {0},
     {"com.microsoft.QLinearGlobalAveragePool", "com.microsoft.nchwc.GlobalAveragePool",
      "com.microsoft.nchwc.GlobalMaxPool"}},
    {"Reorder",
     {0},
     {"com.microsoft.nchwc.ReorderInput", "com.microsoft.nchwc.ReorderOutput",
      "com.microsoft.nchwc.Upsample"}},
    {"Concat", {}, {"com.microsoft.QLinearConcat"}},
    {"Add", {0, 1}, {"BitwiseAnd", "BitwiseOr", "BitwiseXor"}},
    {"SkipNorm",
     {0},
     {"com.microsoft.SkipLayerNormalization", "com.microsoft.SkipSimplifiedLayerNormalization"}},
    // No other input has a say in these shapes, and Debian 12's library lacks most of them.
    {"SameShape",
     {0},
     {"BitCast",
      "BitwiseNot",
      "CumProd",
      "Expm1",
      "Log1p",
      "LogCumSumExp",
      "MeanVarianceNormalization",
      "Gelu",
      "GroupNormalization",
      "LayerNormalization",
      "Mish",
      "RMSNormalization",
      "RotaryEmbedding",
      "ScatterElements",
      "ScatterND",
      "SimplifiedLayerNormalization",
      "Swish",
      "TensorScatter",
      "ai.onnx.ml.Normalizer",
      "ai.onnx.ml.Scaler",
      "com.microsoft.BiasGelu",
      "com.microsoft.FastGelu",
      "com.microsoft.Gelu",
      "com.microsoft.QLinearLeakyRelu",
      "com.microsoft.QLinearSigmoid",
      "com.microsoft.QLinearSoftmax",
      "com.microsoft.QuickGelu",
      "com.microsoft.RotaryEmbedding"}},
    {"QuantizeLinear", {0, 1, 2}, {"com.microsoft.QuantizeLinear"}},
    {"DequantizeLinear", {0, 1, 2}, {"com.microsoft.DequantizeLinear"}},
    // The fourth input holds the past keys.
    {"Attention", {0, 1, 2, 4}, {"Attention"}},
    {"Attention", {0, 1, 2, 3}, {"com.microsoft.GroupQueryAttention"}},
    {"Attention", {0, 1, 2, 6}, {"com.microsoft.MultiHeadAttention"}},
    {"ProjectedAttention", {0, 1, 1, 4}, {"com.microsoft.Attention"}},
    {"ProjectedAttention", {0, 1, 1, 8}, {"com.microsoft.QAttention"}},
};

Tensor& replace_with_view(Node& node, std::size_t index, Tensors& tensors) {
  const Tensor& operand = node.required(index);
  Tensor& view = tensors.emplace_back(Tensor{.dims = operand.dims,
                                             .type = operand.type,
                                             .constant = operand.constant,
                                             .from = {&operand},
                                             .alias_of = &operand.original(),
                                             .repeats = operand.repeats});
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

// A linear model of scikit-learn has its weights in an attribute.
void add_coefficients(Node& node, Tensors& tensors) {
  const std::optional<Dims>& dims = node.required(0).dims;
  const onnx::AttributeProto* coefficients = node.attribute("coefficients");
  Tensor& weights = tensors.emplace_back(Tensor{.constant = true});
  if (coefficients != nullptr && dims && !dims->empty() && dims->back() > 0)
    weights.dims = {dims->back(), coefficients->floats_size() / dims->back()};
  node.inputs[1] = &weights;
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

std::string Node::text(const std::string& key) const {
  return attribute(key) != nullptr ? attribute(key)->s() : "";
}

std::optional<Dims> Node::integers(const std::string& key, std::optional<std::size_t> index) const {
  std::vector<double> values;
  if (const onnx::AttributeProto* found = attribute(key)) {
    values.assign(found->ints().begin(), found->ints().end());
  } else if (const Tensor* tensor = index ? input(*index) : nullptr) {
    if (!tensor->values) return std::nullopt;
    values = *tensor->values;
  }
  return transformed(values, clamped_integer);
}

void Node::refuse(std::string_view why) const {
  throw_damaged(fmt::format("the node {} {}", excerpt(name), why));
}

Node in_plain_form(Node node, Tensors& tensors) {
  const auto form = std::ranges::find_if(plain_forms, [&](const PlainForm& known) {
    return std::ranges::count(known.stands_for, node.op) > 0;
  });
  if (form == plain_forms.end() ||
      node.integer("transBatchA", 0) + node.integer("transBatchB", 0) != 0)
    return node;
  auto inputs = transformed(form->inputs, [&](std::size_t index) { return node.input(index); });
  // Each tensor to be joined is followed by its scale and its zero point.
  for (std::size_t i = 2; form->inputs.empty() && i < node.inputs.size(); i += 3)
    inputs.push_back(node.inputs[i]);
  node.inputs = std::move(inputs);

  if (node.integer("transA", 0) != 0) transpose_operand(node, 0, tensors);
  if (node.integer("transB", 0) != 0) transpose_operand(node, 1, tensors);
  if (node.op.ends_with("MatMulNBits")) unpack_operand(node, tensors);
  if (node.op.starts_with("ai.onnx.ml.Linear")) add_coefficients(node, tensors);
  if (node.op.ends_with("DynamicQuantizeLSTM")) {
    for (const std::size_t index : {1, 2}) transpose_operand(node, index, tensors);
  }
  node.op = form->op;
  node.is_rewritten = true;
  if (is_among(node.op, {"Gather", "MatMul"})) node.outputs = 1;
  return node;
}

}  // namespace breakeven::graph
