#include "workloads/onnx/steps.h"

#include <algorithm>
#include <cmath>

#include "support/input/text.h"
#include "workloads/onnx/infer.h"

namespace breakeven::graph {
namespace {

using Steps = std::vector<NodeStep>;

double extent(const Dims& dims, std::size_t axis) { return static_cast<double>(dims[axis]); }

// Runtimes keep float32 between most operators, also in a quantised model.
double bytes_of(const Tensor& tensor) { return tensor.count() * (tensor.type.bits == 16 ? 2 : 4); }

std::string_view bare_name(std::string_view op) {
  op.remove_prefix(op.rfind('.') + 1);
  return op.starts_with("QLinear") ? op.substr(7) : op;
}

// Of an operator without a product. What is not listed is taken for one of the costlier kind.
Operator kind_of(std::string_view op) {
  if (op.ends_with("Normalization") || op == "LRN")
    return op.starts_with("Batch") ? Operator::elementwise : Operator::norm;
  if (op.ends_with("Softmax")) return Operator::softmax;
  if (op.ends_with("Pool") || op.starts_with("Reduce") || op.starts_with("Arg"))
    return Operator::pooling;
  if (op.starts_with("Gather") || op.starts_with("Scatter") || op.starts_with("Reorder") ||
      is_among(op, {"Concat", "DepthToSpace", "Expand", "Pad", "Slice", "SpaceToDepth", "Split",
                    "Tile", "Transpose"}))
    return Operator::copy;
  const bool is_cheap = (is_elementwise(op) && !is_among(op, {"Mod", "Round"})) ||
                        op.starts_with("Hard") || op.ends_with("Relu") ||
                        is_among(op, {"Clip", "DynamicQuantizeLinear", "IsNaN", "RotaryEmbedding",
                                      "Sum", "Trilu", "Where"});
  return is_cheap ? Operator::elementwise : Operator::activation;
}

// A transposition that moves only axes of size 1 moves no value.
bool is_view(const Node& node, const Dims& output) {
  if (node.op != "Transpose") return only_rearranges(node) || node.op == "Dropout";
  Dims order = *node.integers("perm");
  if (order.empty()) return std::ranges::count(output, 1) + 1 >= std::ssize(output);
  for (std::size_t i = 0; i < std::min(order.size(), output.size()); ++i) {
    if (output[i] == 1) order[i] = -1;
  }
  std::erase(order, -1);
  return std::ranges::is_sorted(order);
}

// A stack of matrices is one operator, and so one step with all of their rows.
NodeStep contraction(NodeStep step, const Node& node, double depth) {
  const double outputs = step.rows * step.batch;
  step.op = Operator::attention;
  step.cols = depth;
  for (const Tensor* operand : {&node.required(0), &node.required(1)}) {
    if (!operand->constant || depth == 0) continue;
    step.op = Operator::product;
    step.weights = operand;
    step.rows = std::ceil(operand->count() / operand->repeats / depth);
    step.batch = step.rows > 0 ? std::ceil(outputs / step.rows) : 0;
  }
  return step;
}

// A convolution makes an output position from a window of inputs. A transposed one spreads an
// input position over a window of outputs.
NodeStep convolution(NodeStep step, const Node& node) {
  step.weights = &node.required(1);
  const Dims& dims = *step.weights->dims;
  const std::int64_t groups = node.integer("group", 1);
  if (dims.size() < 3 || groups < 1 || dims[0] % groups != 0 || element_count(dims) == 0)
    node.refuse("has weights that do not fit a convolution");
  const bool transposed = node.op == "ConvTranspose";
  step.op = groups > 1 && (transposed ? dims[0] / groups : dims[1]) == 1 ? Operator::depthwise
                                                                         : Operator::convolution;
  step.batch = (transposed ? node.required(0).count() : step.rows * step.batch) / extent(dims, 0);
  if (step.op == Operator::convolution && dims.size() == 3)
    step.op = transposed ? Operator::deconv1d : Operator::conv1d;
  step.cols = transposed ? extent(dims, 0) / static_cast<double>(groups)
                         : element_count(dims) / extent(dims, 0);
  step.rows = element_count(dims) / step.cols;
  return step;
}

// The inputs of all steps go through W at once, as runtimes do it. Only R must wait for each step.
Steps recurrence(const NodeStep& like, const Node& node) {
  const Dims& input = *node.required(0).dims;
  const Dims& w = *node.required(1).dims;
  const Dims& r = *node.required(2).dims;
  if (input.size() != 3 || w.size() != 3 || r.size() != 3)
    node.refuse("has weights that do not fit a recurrent layer");
  const bool batch_first = node.integer("layout", 0) != 0;
  const double streams = extent(input, batch_first ? 0 : 1);
  const double length = extent(input, batch_first ? 1 : 0);
  Steps steps = {{like.name + " input", Operator::product, extent(w, 0) * extent(w, 1),
                  extent(w, 2), streams * length, 0, node.inputs[1]},
                 {like.name + " recurrent", Operator::recurrent, extent(r, 1), extent(r, 2),
                  streams, 0, node.inputs[2], extent(r, 0), length}};
  for (NodeStep& step : steps) step.tensor_bytes = 4 * (step.rows + step.cols) * step.batch;
  return steps;
}

Steps attention(const NodeStep& like, const Node& node, const AttentionSizes& sizes) {
  const double queries = element_count(std::span(sizes.queries).first(3));
  const double keys = extent(sizes.keys, 2);
  const double scores_bytes = 4 * queries * keys;
  Steps steps = {
      {like.name + " scores", Operator::attention, keys, extent(sizes.keys, 3), queries,
       scores_bytes + 4 * (element_count(sizes.queries) + element_count(sizes.keys))},
      {like.name + " softmax", Operator::softmax, keys, 1, queries, 2 * scores_bytes},
      {like.name + " values", Operator::attention, extent(sizes.values, 3), keys, queries,
       scores_bytes + 4 * (queries * extent(sizes.values, 3) + element_count(sizes.values))}};
  if (node.op == "Attention") return steps;
  const Dims& weights = *node.required(1).dims;
  const double positions = element_count(std::span(*node.inputs[0]->dims).first(2));
  const double rows = extent(weights, weights.size() - 1);
  steps.insert(steps.begin(), {like.name, Operator::product, rows, extent(weights, 0), positions,
                               4 * positions * (rows + extent(weights, 0)), node.inputs[1]});
  return steps;
}

}  // namespace

std::optional<Steps> steps_of(const Node& written, const Node& node,
                              std::span<Tensor* const> outputs) {
  const std::string& op = node.op;
  const auto lacks_dims = [](const Tensor* tensor) { return tensor != nullptr && !tensor->dims; };
  if (op == "MatMul" && (node.input(0) == nullptr || node.input(1) == nullptr))
    node.refuse("lacks an input");
  if (!outputs.front()->dims) return {};
  const Dims& output = *outputs.front()->dims;
  if (is_view(node, output)) return Steps{};
  if (std::ranges::any_of(node.inputs, lacks_dims)) return {};
  NodeStep step{.name = node.name,
                .op = kind_of(bare_name(written.op)),
                .rows = output.empty() ? 1 : extent(output, output.size() - 1)};
  step.batch = step.rows > 0 ? element_count(output) / step.rows : 0;
  for (const Tensor* made : outputs) step.tensor_bytes += bytes_of(*made);
  // A slice or a lookup reads only as much as it writes.
  if (step.op == Operator::copy) step.tensor_bytes *= 2;
  for (const Tensor* input : written.inputs) {
    if (input != nullptr && !input->constant && step.op != Operator::copy)
      step.tensor_bytes += bytes_of(*input);
  }
  const Tensor* first = node.input(0);
  if (op == "MatMul" && !first->dims->empty())
    return Steps{contraction(step, node, static_cast<double>(first->dims->back()))};
  if (is_among(op, {"Conv", "ConvTranspose"})) return Steps{convolution(step, node)};
  if (is_among(op, {"GRU", "LSTM", "RNN"})) return recurrence(step, node);
  if (is_among(op, {"Attention", "ProjectedAttention"})) {
    const std::optional<AttentionSizes> sizes = attention_sizes(node);
    return sizes ? std::optional(attention(step, node, *sizes)) : std::nullopt;
  }
  if (op == "Einsum") {
    const std::optional<Contraction> sizes = einsum_sizes(node);
    if (!sizes || node.inputs.size() > 2) return {};
    if (node.inputs.size() == 2) return Steps{contraction(step, node, sizes->depth)};
    step.op = Operator::pooling;
  }
  if (op == "Gather" && node.required(0).constant && !first->type.is_index && step.rows > 0) {
    step.op = Operator::lookup;
    step.weights = first;
    step.cols = std::ceil(first->count() / step.rows);
  } else if (step.op == Operator::pooling && step.rows * step.batch > 0) {
    step.cols = op.starts_with("Pool")
                    ? element_count(*node.integers("kernel_shape"))
                    : std::ceil(node.required(0).count() / element_count(output));
  }
  return Steps{step};
}

NodeStep unknown_step(const Node& node, const std::string& blamed, double largest) {
  NodeStep step{.name = node.name, .cols = 32, .batch = 1, .unknown = blamed};
  // Each input value may meet all the weights of its channel, or those in an attribute.
  for (const auto& [key, attribute] : node.attributes)
    step.cols = std::max<double>(step.cols, attribute->floats_size());
  bool has_weights = false;
  for (const Tensor* input : node.inputs) {
    if (input == nullptr) continue;
    if (!input->constant) step.batch = std::max(step.batch, input->last_known_values);
    if (!input->constant || input->count() == 0 || input->dims->size() < 2) continue;
    const Dims& dims = *input->dims;
    const bool is_on_the_right = node.op == "MatMul" && input == node.input(1);
    const double channels = is_on_the_right ? extent(dims, dims.size() - 2)
                                            : std::min(extent(dims, 0), extent(dims, 1));
    step.cols = std::max(step.cols, input->count() / channels);
    has_weights = true;
  }
  // A product of two tensors may hold as much as one of square matrices.
  const bool multiplies = node.op.find("MatMul") != std::string::npos ||
                          node.op.ends_with("Attention") || node.op == "Einsum";
  if (has_weights || multiplies) step.batch = std::max(step.batch, largest);
  if (!has_weights && multiplies) step.cols = std::max(step.cols, std::sqrt(step.batch));
  return step;
}

NodeStep* fused_into(const Node& written, NodeStep& step) {
  const std::string_view op = bare_name(written.op);
  const bool is_arithmetic = is_among(op, {"Add", "BatchNormalization", "Div", "Mul", "Sub"});
  const bool may_begin = is_arithmetic || is_among(op, {"Erf", "Pow", "ReduceMean", "Sigmoid"});
  if (!may_begin && !is_among(op, {"Reciprocal", "Sqrt", "Tanh"})) return nullptr;
  // A quantised model computes its scales: one value, or one for each row.
  const auto is_scale = [&](const Tensor* input) {
    return input != nullptr && (input->constant || (input->dims && input->dims->size() < 2 &&
                                                    input != written.input(0) &&
                                                    input->dims != written.required(0).dims));
  };
  std::vector<NodeStep*> makers;
  for (const Tensor* input : written.inputs) {
    if (input == nullptr || is_scale(input)) continue;
    if (input->original().made_by == nullptr) return nullptr;
    if (std::ranges::count(makers, input->original().made_by) == 0)
      makers.push_back(input->original().made_by);
  }
  // A product takes in its bias and its scale.
  if (makers.size() == 1 && is_arithmetic && makers[0]->op <= Operator::attention &&
      makers[0]->unknown.empty() && std::ranges::any_of(written.inputs, is_scale))
    return makers[0];
  // Exporters spell out norms, GELU and the like as a chain of nodes on one tensor.
  for (NodeStep* chain : makers) {
    const auto is_within = [&](const NodeStep* maker) {
      return maker == chain || maker == chain->chain_from;
    };
    if (chain->chain_from == nullptr || !std::ranges::all_of(makers, is_within)) continue;
    const bool spreads =
        chain->op == Operator::pooling && step.rows * step.batch > chain->rows * chain->batch;
    if (spreads || (step.op == Operator::pooling && chain->op != Operator::norm)) {
      std::tie(chain->rows, chain->cols, chain->batch) = std::tie(step.rows, step.cols, step.batch);
    }
    chain->op =
        spreads || chain->op == Operator::norm ? Operator::norm : std::min(chain->op, step.op);
    chain->tensor_bytes = std::max(chain->tensor_bytes, 8 * step.rows * step.batch);
    return chain;
  }
  if (may_begin && makers.size() == 1) step.chain_from = makers[0];
  return nullptr;
}

}  // namespace breakeven::graph
