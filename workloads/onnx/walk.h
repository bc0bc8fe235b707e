// One pass through a model's graph, its subgraphs and its functions.
#pragma once

#include "workloads/onnx/sizes.h"
#include "workloads/onnx/steps.h"

namespace breakeven::graph {

/// It points into itself, and is never copied.
struct Pass {
  SymbolicSizes sizes;
  Tensors tensors;
  std::deque<NodeStep> all_steps;
  /// Those that run, in the graph's order. The first uploads the inputs.
  std::vector<NodeStep*> steps;
  std::vector<const Tensor*> inputs;
  std::vector<const Tensor*> outputs;
  /// The If nodes whose branch depends on the data.
  std::vector<std::string> open_branches;
};

/// Throws InputError, also for a given size that the model does not have.
void walk_model(const onnx::ModelProto& model, Pass& pass);

}  // namespace breakeven::graph
