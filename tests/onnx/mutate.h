// Damage that leaves a model valid protobuf, which random bytes seldom do.
#pragma once

#include <random>

#include "tests/onnx/builder.h"

namespace breakeven::test {

/// Makes one change to a node, an input or a stored tensor. A new operator is one of `ops`.
inline void mutate(onnx::GraphProto& graph, const std::vector<std::string>& ops,
                   std::minstd_rand& random) {
  const auto any = [&](auto& list) -> auto& {
    return list[static_cast<int>(random() % list.size())];
  };
  static const Ints numbers = {0,  1,  1,  2,       3,        4,         8,
                               -1, -2, -9, 1 << 20, 1L << 32, INT64_MAX, INT64_MIN};
  static const std::vector<std::string> keys = listed(
      "axis,axes,batch_dims,blocksize,dilations,group,k,keepdims,kernel_shape,layout,"
      "output_padding,output_shape,pads,perm,split,start,strides,to,transA,transB");
  const auto change = [&](auto& list) {
    const auto choice = random() % 4;
    if (list.empty() || choice == 0) return list.Add(any(numbers));
    if (choice == 1) return list.RemoveLast();
    any(list) = any(numbers);
  };
  if (graph.node().empty() || graph.input().empty() || graph.initializer().empty()) {
    Graph filled{graph};
    graph = filled.input("in", "2,4").ints("n", {1}).node("Relu", "in", "out").proto;
  }
  onnx::NodeProto& node = any(*graph.mutable_node());
  onnx::TensorProto& tensor = any(*graph.mutable_initializer());
  auto& shape = *any(*graph.mutable_input()).mutable_type()->mutable_tensor_type()->mutable_shape();
  switch (random() % 10) {
    case 0:
    case 1:
      node.clear_domain();
      return node.set_op_type(any(ops));
    case 2:
      if (node.input().empty() || random() % 2 == 0) return node.add_input(tensor.name());
      any(*node.mutable_input()) = random() % 4 == 0 ? "" : tensor.name();
      return;
    case 3:
      if (node.input().empty() || random() % 2 == 0) return node.add_output("more");
      return node.mutable_input()->RemoveLast();
    case 4: {
      const std::string& key = any(keys);
      const bool is_list = key.ends_with("shape") || key.ends_with("ing") || key == "perm" ||
                           key == "split" ||
                           (key.ends_with('s') && key != "axis" && !key.ends_with("dims"));
      *node.add_attribute() = (is_list ? Attribute(key.c_str(), Ints(random() % 4, any(numbers)))
                                       : Attribute(key.c_str(), any(numbers)))
                                  .proto;
      return;
    }
    case 5:
    case 6:
      if (!node.attribute().empty()) {
        onnx::AttributeProto& attribute = any(*node.mutable_attribute());
        if (attribute.has_g()) return mutate(*attribute.mutable_g(), ops, random);
        return attribute.has_i() ? attribute.set_i(any(numbers))
                                 : change(*attribute.mutable_ints());
      }
      [[fallthrough]];
    case 7:
      tensor.clear_raw_data();
      if (tensor.data_type() != Type::INT64) return change(*tensor.mutable_dims());
      change(*tensor.mutable_int64_data());
      if (tensor.dims_size() == 1) tensor.set_dims(0, tensor.int64_data_size());
      return;
    case 8:
      if (!shape.dim().empty()) shape.mutable_dim()->RemoveLast();
      return;
    default:
      (shape.dim().empty() || random() % 2 == 0 ? *shape.add_dim() : any(*shape.mutable_dim()))
          .set_dim_value(any(numbers));
  }
}

}  // namespace breakeven::test
