// A node with its inputs and attributes looked up.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "workloads/onnx/tensor.h"

namespace breakeven::graph {

using Attributes = std::map<std::string, const onnx::AttributeProto*>;

struct Node {
  std::string name;
  /// With its domain, unless that is ONNX's own: "Conv", "com.microsoft.QGemm".
  std::string op;
  /// Null for an optional input that is left out.
  std::vector<const Tensor*> inputs;
  Attributes attributes;
  std::size_t outputs = 1;
  /// Whether `op` stands for another operator, whose further attributes change no shape.
  bool is_rewritten = false;

  [[nodiscard]] const Tensor* input(std::size_t index) const {
    return index < inputs.size() ? inputs[index] : nullptr;
  }
  /// Throws InputError where the node lacks it.
  [[nodiscard]] const Tensor& required(std::size_t index) const;
  [[nodiscard]] const onnx::AttributeProto* attribute(const std::string& key) const;
  [[nodiscard]] std::int64_t integer(const std::string& key, std::int64_t otherwise) const;
  [[nodiscard]] std::string text(const std::string& key) const;
  /// A list that is an attribute, or in later operator sets the input at `index`. It is empty
  /// where the node has neither, and absent where the input's values are not known.
  [[nodiscard]] std::optional<Dims> integers(const std::string& key,
                                             std::optional<std::size_t> index = {}) const;

  /// Throws InputError: the node breaks its operator's rules.
  [[noreturn]] void refuse(std::string_view why) const;
};

/// The plain operator that gives the same shapes and products: MatMul for Gemm and the quantised
/// and fused forms, SameShape for a norm. The operands that this changes are added to `tensors`.
Node in_plain_form(Node node, Tensors& tensors);

}  // namespace breakeven::graph
