#include "workloads/onnx/products.h"

#include <algorithm>

#include "support/input/text.h"

namespace breakeven::graph {
namespace {

bool is_weights(const Tensor& tensor) { return tensor.constant && tensor.dims; }

double extent(const Dims& dims, std::size_t axis) { return static_cast<double>(dims[axis]); }

// Weights on the left are the transposed case of weights on the right.
NodeWork matmul_work(const Node& node) {
  const bool on_right = is_weights(node.required(1));
  if (!on_right && !is_weights(node.required(0))) return {.left_out = Omission::attention};
  const Tensor& weights = node.required(on_right ? 1 : 0);
  const Tensor& input = node.required(on_right ? 0 : 1);
  // To [..., cols, rows] for the weights and [..., positions, cols] for the input.
  const auto as_matrices = [&](Dims dims, bool is_input) {
    if (dims.size() == 1) return is_input ? Dims{1, dims[0]} : Dims{dims[0], 1};
    if (!on_right) std::swap(dims.back(), dims.end()[-2]);
    return dims;
  };
  if (weights.dims->empty()) node.refuse("has a scalar for weights");
  const Dims matrices = as_matrices(*weights.dims, false);
  const std::size_t stacked = matrices.size() - 2;
  Product product{.name = node.name,
                  .weights = &weights,
                  .input = &input,
                  .rows = extent(matrices, stacked + 1),
                  .cols = extent(matrices, stacked),
                  .count = element_count(std::span(matrices).first(stacked))};
  if (input.dims && !input.dims->empty()) {
    Dims positions = as_matrices(*input.dims, true);
    positions.back() = 1;
    // Along an axis where the weights are stacked, each position meets another matrix.
    for (std::size_t back = 3; back <= std::min(positions.size(), matrices.size()); ++back) {
      if (matrices[matrices.size() - back] != 1) positions[positions.size() - back] = 1;
    }
    product.batch = element_count(positions);
  }
  return {{product}};
}

// A convolution makes an output position from a window of inputs. A transposed one spreads an
// input position over a window of outputs.
NodeWork convolution_work(const Node& node, const std::optional<Dims>& output) {
  const Tensor& weights = node.required(1);
  if (!is_weights(weights)) return {.left_out = Omission::unread_operator};
  const Dims& dims = *weights.dims;
  const std::int64_t groups = node.integer("group", 1);
  if (dims.size() < 3 || groups < 1 || dims[0] % groups != 0) {
    node.refuse("has weights that do not fit a convolution");
  }
  const bool transposed = node.op == "ConvTranspose";
  if (groups > 1 && (transposed ? dims[0] / groups : dims[1]) == 1) {
    return {.left_out = Omission::depthwise};
  }
  const double channels = extent(dims, 0) / static_cast<double>(groups);
  const double window = element_count(std::span(dims).subspan(1));
  Product product{.name = node.name,
                  .weights = &weights,
                  .input = &node.required(0),
                  .rows = transposed ? window : channels,
                  .cols = transposed ? channels : window,
                  .count = static_cast<double>(groups)};
  std::optional<Dims> positions = transposed ? product.input->dims : output;
  if (positions && positions->size() == dims.size()) {
    (*positions)[1] = 1;
    product.batch = element_count(*positions);
  }
  return {{product}};
}

// The inputs of all steps go through W at once, as runtimes do it. Only R must wait for each step.
NodeWork recurrent_work(const Node& node) {
  if (!is_weights(node.required(1)) || !is_weights(node.required(2))) {
    return {.left_out = Omission::unread_operator};
  }
  const Tensor& input = node.required(0);
  const auto product = [&](const Tensor& weights, const char* part) {
    const Dims& dims = *weights.dims;
    if (dims.size() != 3) node.refuse("has weights that do not fit a recurrent layer");
    return Product{.name = node.name + part,
                   .weights = &weights,
                   .input = &input,
                   .rows = extent(dims, 1),
                   .cols = extent(dims, 2),
                   .count = extent(dims, 0)};
  };
  Product forward = product(node.required(1), " input");
  Product recurrent = product(node.required(2), " recurrent");
  if (input.dims && input.dims->size() == 3) {
    const bool batch_first = node.integer("layout", 0) != 0;
    recurrent.calls = extent(*input.dims, batch_first ? 1 : 0);
    recurrent.batch = extent(*input.dims, batch_first ? 0 : 1);
    forward.batch = *recurrent.batch * recurrent.calls;
  }
  return {{forward, recurrent}};
}

}  // namespace

NodeWork work_of(const Node& node, const std::optional<Dims>& output) {
  const std::string& op = node.op;
  if (op == "MatMul") return matmul_work(node);
  if (op == "ProjectedAttention") return {matmul_work(node).products, Omission::attention};
  if (op == "Attention") return {.left_out = Omission::attention};
  if (is_among(op, {"Conv", "ConvTranspose"})) return convolution_work(node, output);
  if (is_among(op, {"GRU", "LSTM", "RNN"})) return recurrent_work(node);
  if (is_among(op, {"DeformConv", "DFT", "Einsum", "STFT"})) {
    return {.left_out = Omission::unread_operator};
  }
  if (op.starts_with("Gather") && node.required(0).constant && !node.required(0).type.is_index) {
    return {.left_out = Omission::lookup};
  }
  return {};
}

}  // namespace breakeven::graph
