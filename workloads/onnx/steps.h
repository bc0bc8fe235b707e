// What a node costs: its steps, or how much work it may hold where that is not known.
#pragma once

#include "breakeven/workload.h"
#include "workloads/onnx/node.h"

namespace breakeven::graph {

/// A `Step` whose sizes are doubles, since nothing has held them to a limit yet.
struct NodeStep {
  std::string name;
  Operator op = Operator::product;
  double rows = 1;
  double cols = 1;
  double batch = 1;
  double tensor_bytes = 0;
  const Tensor* weights = nullptr;
  /// Steps of this shape with weights of their own.
  double count = 1;
  double calls = 1;
  /// What its sizes come from.
  std::vector<const Tensor*> tensors;
  /// Where it begins a function of one tensor, which later nodes may join: what made that tensor.
  const NodeStep* chain_from = nullptr;
  /// Where it is not known: the operator to blame. Its sizes are then the most that it may hold.
  std::string unknown;

  /// In multiply-adds, of which a value that is only read and written is worth about 32.
  [[nodiscard]] double work() const {
    return count * calls * ((op == Operator::lookup ? 0 : rows * cols * batch) + 4 * tensor_bytes);
  }
};

/// Of a node that is not constant, given in its written and its plain form. A view has none.
/// Empty where some size is not known. Throws InputError where its weights do not fit it.
std::optional<std::vector<NodeStep>> steps_of(const Node& written, const Node& node,
                                              std::span<Tensor* const> outputs);

/// `largest` is the most values that a tensor of the model has had so far.
NodeStep unknown_step(const Node& node, const std::string& blamed, double largest);

/// The earlier step that now includes `step`, since runtimes fuse the two; or else null.
NodeStep* fused_into(const Node& written, NodeStep& step);

}  // namespace breakeven::graph
