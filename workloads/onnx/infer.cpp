#include "workloads/onnx/infer.h"

#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

#include <algorithm>
#include <utility>

#include "support/input/text.h"

namespace breakeven::graph {
namespace {

// The library divides by these, and indexes with them, unchecked.
void check_attributes(const Node& node) {
  const auto check = [&](const char* key, std::int64_t value, std::int64_t least) {
    if (value < least || value > 1 << 20) node.refuse(std::string("has impossible ") + key);
  };
  for (const char* key : {"strides", "dilations", "kernel_shape"}) {
    const Dims sizes = *node.integers(key);
    for (const std::int64_t size : sizes) check(key, size, 1);
  }
  check("blocksize", node.integer("blocksize", 1), 1);
  check("batch_dims", node.integer("batch_dims", 0), 0);
}

// The library makes a dimension for each element of an operand that is a shape, however many.
bool asks_for_too_high_a_rank(const Node& node) {
  if (!is_among(node.op, {"ConstantOfShape", "Expand", "Reshape", "Col2Im"})) return false;
  const Tensor* shape = node.input(node.op == "ConstantOfShape" ? 0 : 1);
  return shape != nullptr && shape->dims && std::ranges::any_of(*shape->dims, [](auto length) {
           return std::cmp_greater(length, max_rank);
         });
}

// The library reads these operands' dimensions without counting them.
bool has_required_ranks(const Node& node) {
  const auto rank = [&](std::size_t index) { return node.required(index).dims->size(); };
  if (is_among(node.op, {"GRU", "LSTM", "RNN"})) return rank(0) == 3;
  if (node.op.starts_with("Conv") || node.op == "MaxUnpool") return rank(0) == rank(1);
  return true;
}

bool has_usable_shapes(const Node& node) {
  if (asks_for_too_high_a_rank(node)) return false;
  // A Reshape is where a lost shape can be found again.
  const auto first = node.inputs.begin() + (node.op == "Reshape" && !node.inputs.empty() ? 1 : 0);
  return std::all_of(first, node.inputs.end(), [](const Tensor* t) { return !t || t->dims; }) &&
         has_required_ranks(node);
}

// Only the types of sizes matter to a shape, so all else is given as float32.
void add_input(const Tensor& tensor, const std::string& name, onnx::GraphProto& graph) {
  const auto type = tensor.type.is_index ? onnx::TensorProto::INT64 : onnx::TensorProto::FLOAT;
  onnx::ValueInfoProto& input = *graph.add_input();
  input.set_name(name);
  onnx::TypeProto::Tensor& declared = *input.mutable_type()->mutable_tensor_type();
  declared.set_elem_type(type);
  if (!tensor.dims) return;
  onnx::TensorShapeProto& shape = *declared.mutable_shape();
  for (const std::int64_t size : *tensor.dims) shape.add_dim()->set_dim_value(size);
  if (!tensor.values) return;
  onnx::TensorProto& stored = *graph.add_initializer();
  stored.set_name(name);
  stored.set_data_type(type);
  for (const std::int64_t size : *tensor.dims) stored.add_dims(size);
  for (const double value : *tensor.values) {
    if (tensor.type.is_index) {
      stored.add_int64_data(clamped_integer(value));
    } else {
      stored.add_float_data(static_cast<float>(std::clamp<double>(value, -max_extent, max_extent)));
    }
  }
}

// The graph of this one node, in the terms of `schema`, which may be older than the model.
std::optional<onnx::GraphProto> graph_of(const Node& node, const onnx::OpSchema& schema) {
  onnx::GraphProto graph;
  onnx::NodeProto& proto = *graph.add_node();
  proto.set_op_type(node.op);
  for (const auto& [key, attribute] : node.attributes) {
    if (schema.attributes().contains(key)) {
      *proto.add_attribute() = *attribute;
      proto.mutable_attribute()->rbegin()->set_name(key);
    } else if (!node.is_rewritten && !is_among(key, {"stash_type", "saturate"})) {
      return std::nullopt;
    }
  }
  std::size_t inputs = node.inputs.size();
  while (inputs > 0 && node.inputs[inputs - 1] == nullptr) --inputs;
  for (std::size_t i = 0; i < inputs; ++i) {
    proto.add_input(node.inputs[i] != nullptr ? "in" + std::to_string(i) : "");
    if (node.inputs[i] != nullptr) add_input(*node.inputs[i], *proto.input().rbegin(), graph);
  }
  for (std::size_t i = 0; i < node.outputs; ++i) proto.add_output(std::to_string(i));
  return graph;
}

std::optional<Dims> dims_in(const onnx::TypeProto::Tensor& type) {
  if (!type.has_shape() || type.shape().dim_size() > static_cast<int>(max_rank)) return {};
  Dims dims;
  for (const auto& dim : type.shape().dim()) dims.push_back(size_of(dim));
  return dims;
}

Shapes library_shapes(const Node& node, int opset) {
  Shapes shapes(node.outputs);
  // A sequence has no shape, and the library divides by this one's second operand unchecked.
  if (node.op == "SplitToSequence") return shapes;
  // Its default axis has changed.
  if (node.op == "DFT" && opset >= 20) return shapes;
  const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op, opset);
  if (schema == nullptr) return shapes;
  std::optional<onnx::GraphProto> graph = graph_of(node, *schema);
  if (!graph) return shapes;
  try {
    schema->Verify(graph->node(0));
    onnx::shape_inference::InferShapes(&*graph, {{"", opset}});
  } catch (const std::exception&) {
    // A sound node can fail here: for a size that does not suit it, or in a newer operator set.
    return shapes;
  }
  for (const onnx::ValueInfoProto& output : graph->value_info()) {
    shapes.at(std::stoul(output.name())) = dims_in(output.type().tensor_type());
  }
  return shapes;
}

}  // namespace

Shapes infer_shapes(const Node& node, int opset) {
  check_attributes(node);
  Shapes shapes;
  if (has_usable_shapes(node)) {
    const std::optional<Shapes> own = own_shapes(node);
    shapes = own ? *own : library_shapes(node, opset);
    for (std::optional<Dims>& dims : shapes) {
      if (own && dims && (dims->size() > max_rank || !std::ranges::all_of(*dims, is_extent)))
        dims.reset();
    }
  }
  shapes.resize(node.outputs);
  return shapes;
}

bool is_known_operator(const Node& node, int opset) {
  return node.is_rewritten || onnx::OpSchemaRegistry::Schema(node.op, opset) != nullptr;
}

}  // namespace breakeven::graph
