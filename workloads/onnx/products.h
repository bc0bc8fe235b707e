// The products with constant weights that a node amounts to.
#pragma once

#include "workloads/onnx/model_layers.h"
#include "workloads/onnx/node.h"

namespace breakeven::graph {

/// Its sizes are doubles, since nothing has held them to a limit yet.
struct Product {
  std::string name;
  const Tensor* weights;
  const Tensor* input;
  double rows;
  double cols;
  /// Absent where the input's shape is not known.
  std::optional<double> batch;
  double count = 1;
  double calls = 1;
};

struct NodeWork {
  std::vector<Product> products;
  /// What else the node does that takes time or holds weights.
  std::optional<Omission> left_out;
};

/// For a node in plain form that is not constant. `output` is its first output's dims. Throws
/// InputError where the weights do not fit the operator.
NodeWork work_of(const Node& node, const std::optional<Dims>& output);

}  // namespace breakeven::graph
