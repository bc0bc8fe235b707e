// Giving every symbolic size a value.
#pragma once

#include <set>

#include "workloads/onnx/model_layers.h"
#include "workloads/onnx/tensor.h"

namespace breakeven::graph {

class SymbolicSizes {
 public:
  explicit SymbolicSizes(const ModelSizes& given) : given_(&given) {}

  /// The given value, or else 1, which `tensor` then notes.
  std::int64_t value(const std::string& name, Tensor& tensor);

  /// Fills what inference left open in `tensor.dims` from what the file declares, if anything. A
  /// size that has no name there is called "<name>:<axis>".
  void complete(Tensor& tensor, const std::string& name, const onnx::TypeProto* declared);

  /// Throws InputError for a given size that nothing has asked for.
  void require_all_used() const;

 private:
  const ModelSizes* given_;
  std::set<std::string> seen_;
  std::vector<std::string> in_order_;
};

/// The first few names, in quotes.
std::string some_names(const std::vector<std::string>& names);

}  // namespace breakeven::graph
