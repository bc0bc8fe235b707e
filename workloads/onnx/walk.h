// One pass through a model's graph, its subgraphs and its functions.
#pragma once

#include "workloads/onnx/products.h"

namespace breakeven::graph {

/// A node that is no layer, or a product of a branch that was not taken.
struct Skipped {
  Omission kind;
  std::string op;
  std::vector<const Tensor*> inputs;
};

/// In the graph's order.
struct Pass {
  std::vector<Product> products;
  std::vector<Skipped> skipped;
  /// The trip counts of the loops that hold products.
  std::vector<const Tensor*> trips;
};

/// What it returns points into `tensors`. Throws InputError, also for a name in `sizes` that the
/// model does not have.
Pass walk_model(const onnx::ModelProto& model, const ModelSizes& sizes, Tensors& tensors);

}  // namespace breakeven::graph
