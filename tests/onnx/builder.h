// Writing small ONNX graphs.
#pragma once

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <cstdint>
#include <sstream>
#include <string>
#include <vector>

namespace breakeven::test {

using Ints = std::vector<std::int64_t>;
using Type = onnx::TensorProto;

/// The parts of a list such as "x,w,,h".
inline std::vector<std::string> listed(const std::string& text) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, ',');) parts.push_back(part);
  return parts;
}

struct Attribute {
  Attribute(const char* name, std::int64_t value) : Attribute(name, Kind::INT, {}) {
    proto.set_i(value);
  }
  Attribute(const char* name, const Ints& values) : Attribute(name, Kind::INTS, {}) {
    proto.mutable_ints()->Add(values.begin(), values.end());
  }
  Attribute(const char* name, const std::string& text) : Attribute(name, Kind::STRING, {}) {
    proto.set_s(text);
  }
  Attribute(const char* name, const std::vector<float>& values)
      : Attribute(name, Kind::FLOATS, {}) {
    proto.mutable_floats()->Add(values.begin(), values.end());
  }
  Attribute(const char* name, const onnx::GraphProto& graph) : Attribute(name, Kind::GRAPH, {}) {
    *proto.mutable_g() = graph;
  }
  Attribute(const char* name, const onnx::TensorProto& tensor) : Attribute(name, Kind::TENSOR, {}) {
    *proto.mutable_t() = tensor;
  }

  onnx::AttributeProto proto;

 private:
  using Kind = onnx::AttributeProto;
  Attribute(const char* name, Kind::AttributeType type, std::nullptr_t) {
    proto.set_name(name);
    proto.set_type(type);
  }
};

/// Zeros, of a type with 8, 16 or 32 bits.
inline onnx::TensorProto zeros(const Ints& dims, int type = Type::FLOAT) {
  onnx::TensorProto tensor;
  tensor.set_data_type(type);
  std::size_t bytes = type == Type::FLOAT ? 4 : type == Type::INT8 || type == Type::UINT8 ? 1 : 2;
  for (const std::int64_t size : dims) {
    tensor.add_dims(size);
    bytes *= size;
  }
  tensor.mutable_raw_data()->resize(bytes);
  return tensor;
}

struct Graph {
  /// `dims` is as "batch,?,16".
  Graph& input(const std::string& name, const std::string& dims, int type = Type::FLOAT) {
    return declare(*proto.add_input(), name, dims, type);
  }
  Graph& declared(const std::string& name, const std::string& dims) {
    return declare(*proto.add_value_info(), name, dims, Type::FLOAT);
  }
  Graph& outputs(const std::string& names) {
    for (const std::string& name : listed(names)) proto.add_output()->set_name(name);
    return *this;
  }
  Graph& weights(const std::string& name, const Ints& dims, int type = Type::FLOAT) {
    (*proto.add_initializer() = zeros(dims, type)).set_name(name);
    return *this;
  }
  Graph& external(const std::string& name, const Ints& dims) {
    onnx::TensorProto& tensor = add_tensor(name, dims, Type::FLOAT);
    tensor.set_data_location(Type::EXTERNAL);
    tensor.add_external_data()->set_key("location");
    tensor.mutable_external_data(0)->set_value("absent.bin");
    return *this;
  }
  Graph& ints(const std::string& name, const Ints& values) {
    add_tensor(name, {std::ssize(values)}, Type::INT64)
        .mutable_int64_data()
        ->Add(values.begin(), values.end());
    return *this;
  }
  Graph& scalar(const std::string& name, std::int64_t value) {
    add_tensor(name, {}, Type::INT64).add_int64_data(value);
    return *this;
  }
  /// The node has the name of its first output. `op` may start with a domain and a dot.
  Graph& node(const std::string& op, const std::string& inputs, const std::string& outputs,
              const std::vector<Attribute>& attributes = {}) {
    onnx::NodeProto& added = *proto.add_node();
    const std::size_t dot = op.rfind('.');
    if (dot != std::string::npos) added.set_domain(op.substr(0, dot));
    added.set_op_type(op.substr(dot + 1));
    for (const std::string& name : listed(inputs)) added.add_input(name);
    for (const std::string& name : listed(outputs)) added.add_output(name);
    for (const Attribute& attribute : attributes) *added.add_attribute() = attribute.proto;
    return *this;
  }
  /// A MatMul with new weights, which shows in its batch what shape `input` was found to have.
  Graph& dense(const std::string& input, const std::string& output, std::int64_t rows,
               std::int64_t cols) {
    return weights(output + ".w", {cols, rows}).node("MatMul", input + "," + output + ".w", output);
  }

  [[nodiscard]] onnx::ModelProto model(int opset = 17) const {
    onnx::ModelProto whole;
    whole.set_ir_version(8);
    whole.add_opset_import()->set_version(opset);
    *whole.mutable_graph() = proto;
    return whole;
  }

  onnx::GraphProto proto;

 private:
  onnx::TensorProto& add_tensor(const std::string& name, const Ints& dims, int type) {
    onnx::TensorProto& tensor = *proto.add_initializer();
    tensor.set_name(name);
    tensor.set_data_type(type);
    tensor.mutable_dims()->Add(dims.begin(), dims.end());
    return tensor;
  }
  Graph& declare(onnx::ValueInfoProto& info, const std::string& name, const std::string& dims,
                 int type) {
    info.set_name(name);
    info.mutable_type()->mutable_tensor_type()->set_elem_type(type);
    auto& shape = *info.mutable_type()->mutable_tensor_type()->mutable_shape();
    for (const std::string& size : listed(dims)) {
      auto& dim = *shape.add_dim();
      if (size[0] <= '9') {
        dim.set_dim_value(std::stoll(size));
      } else if (size != "?") {
        dim.set_dim_param(size);
      }
    }
    return *this;
  }
};

}  // namespace breakeven::test
