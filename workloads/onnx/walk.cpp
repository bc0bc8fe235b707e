#include "workloads/onnx/walk.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "breakeven/error.h"
#include "support/input/text.h"
#include "workloads/onnx/fold.h"
#include "workloads/onnx/infer.h"
#include "workloads/onnx/outline.h"
#include "workloads/onnx/sizes.h"

namespace breakeven::graph {
namespace {

using TensorList = std::vector<const Tensor*>;
using NodeList = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

// A layer's name needs no more, and a function's nodes each carry their caller's.
constexpr std::size_t max_name_bytes = 200;

/// The names of a graph or of a function's call.
struct Scope {
  const Scope* outer = nullptr;
  /// The call of the function that this is within.
  const Node* call = nullptr;
  int depth = 0;
  std::unordered_map<std::string_view, const Tensor*> tensors;
  std::unordered_map<std::string_view, const onnx::TypeProto*> declared;

  [[nodiscard]] const Tensor* find(const std::string& name) const {
    for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
      const auto found = scope->tensors.find(name);
      if (found != scope->tensors.end()) return found->second;
    }
    throw_damaged(fmt::format("the tensor {} is used before any node makes it", excerpt(name)));
  }
};

std::string full_name(const std::string& domain, const std::string& op) {
  return is_among(domain, {"", "ai.onnx"}) ? op : domain + "." + op;
}

Node looked_up(const onnx::NodeProto& proto, const Scope& scope) {
  Node node{
      .name = proto.name().empty() && proto.output_size() > 0 ? proto.output(0) : proto.name(),
      .op = full_name(proto.domain(), proto.op_type()),
      .outputs = static_cast<std::size_t>(proto.output_size())};
  if (scope.call != nullptr) node.name = scope.call->name + "/" + node.name;
  node.name.erase(0, node.name.size() - std::min(node.name.size(), max_name_bytes));
  if (node.outputs == 0) node.refuse("has no output");
  for (const std::string& name : proto.input()) {
    node.inputs.push_back(name.empty() ? nullptr : scope.find(name));
  }
  for (const onnx::AttributeProto& attribute : proto.attribute()) {
    const bool refers = scope.call != nullptr && !attribute.ref_attr_name().empty();
    const auto* value = refers ? scope.call->attribute(attribute.ref_attr_name()) : &attribute;
    if (value != nullptr) node.attributes[attribute.name()] = value;
  }
  return node;
}

const onnx::GraphProto& subgraph(const Node& node, const std::string& key) {
  const onnx::AttributeProto* attribute = node.attribute(key);
  if (attribute == nullptr || !attribute->has_g()) node.refuse("lacks its " + key);
  return attribute->g();
}

// Converters hand weights to a loop as variables that it returns as they came.
bool passes_through(const onnx::GraphProto& body, int input, int output) {
  if (input >= body.input_size() || output >= body.output_size()) return false;
  const std::string& in = body.input(input).name();
  const std::string& out = body.output(output).name();
  return in == out || std::ranges::any_of(body.node(), [&](const onnx::NodeProto& node) {
           return node.op_type() == "Identity" && node.input_size() == 1 && node.input(0) == in &&
                  node.output_size() == 1 && node.output(0) == out;
         });
}

double multiply_adds(std::span<const Product> products) {
  double sum = 0;
  for (const Product& p : products)
    sum += p.rows * p.cols * p.batch.value_or(1) * p.count * p.calls;
  return sum;
}

template <typename List>
void append(List& list, const List& more) {
  list.insert(list.end(), more.begin(), more.end());
}

class Walk {
 public:
  Walk(const onnx::ModelProto& model, const ModelSizes& sizes, Tensors& tensors)
      : sizes_(sizes), tensors_(&tensors) {
    for (const auto& import : model.opset_import()) {
      if (!full_name(import.domain(), "").empty()) continue;
      opset_ = static_cast<int>(std::clamp<std::int64_t>(import.version(), 1, 1000));
    }
    for (const onnx::FunctionProto& function : model.functions()) {
      functions_[full_name(function.domain(), function.name())] = &function;
    }
    run_graph(model.graph(), {}, {});
    sizes_.require_all_used();
  }

  Pass take_pass() { return std::move(pass_); }

 private:
  // Inputs beyond the given ones are as the graph declares them.
  TensorList run_graph(const onnx::GraphProto& graph, const Scope& outer, const TensorList& given) {
    Scope scope{.outer = &outer, .call = outer.call, .depth = outer.depth + 1};
    for (const auto* infos : {&graph.value_info(), &graph.output()}) {
      for (const onnx::ValueInfoProto& info : *infos) scope.declared[info.name()] = &info.type();
    }
    for (const auto& weights : graph.initializer()) scope.tensors[weights.name()] = stored(weights);
    for (const auto& weights : graph.sparse_initializer()) {
      scope.tensors[weights.values().name()] = stored(weights);
    }
    for (int i = 0; i < graph.input_size(); ++i) {
      const onnx::ValueInfoProto& input = graph.input(i);
      if (i < std::ssize(given) && given[i] != nullptr && given[i]->dims) {
        scope.tensors[input.name()] = given[i];
      } else if (!scope.tensors.contains(input.name())) {  // Old models list their weights here.
        Tensor& tensor = add({.type = element_type(input.type().tensor_type().elem_type())});
        sizes_.complete(tensor, input.name(), &input.type());
        scope.tensors[input.name()] = &tensor;
      }
    }
    run_nodes(graph.node(), scope);
    TensorList outputs;
    for (const auto& output : graph.output()) outputs.push_back(scope.find(output.name()));
    return outputs;
  }

  void run_nodes(const NodeList& nodes, Scope& scope) {
    if (scope.depth > max_graph_depth) {
      throw InputError(fmt::format("subgraphs and functions are nested beyond the limit of {}",
                                   max_graph_depth));
    }
    // A node with very many inputs or outputs takes as long as several.
    for (const auto& node : nodes) nodes_ += 1 + (node.input_size() + node.output_size()) / 16;
    if (nodes_ > max_graph_nodes) throw_graph_too_large();
    for (const onnx::NodeProto& proto : nodes) {
      const TensorList outputs = run_node(proto, scope);
      for (int i = 0; i < proto.output_size(); ++i) {
        const bool made = i < std::ssize(outputs) && outputs[i] != nullptr;
        scope.tensors[proto.output(i)] = made ? outputs[i] : &add({});
      }
    }
  }

  TensorList run_node(const onnx::NodeProto& proto, const Scope& scope) {
    const Node node = looked_up(proto, scope);
    if (node.op == "Constant") {
      if (node.attributes.empty()) node.refuse("has no value");
      return {stored(*node.attributes.begin()->second)};
    }
    if (node.op == "If") return run_if(node, scope);
    if (node.op == "Loop") return run_loop(node, scope);
    if (node.op == "Scan") return run_scan(node, scope);
    if (const auto function = functions_.find(node.op); function != functions_.end()) {
      return run_function(*function->second, node, scope);
    }
    return run_operator(node, proto, scope);
  }

  TensorList run_operator(const Node& written, const onnx::NodeProto& proto, const Scope& scope) {
    const Node node = in_plain_form(written, *tensors_);
    Tensor made{.type = output_type(node)};
    std::ranges::copy_if(node.inputs, std::back_inserter(made.from), std::identity());
    made.constant = !made.from.empty() && !node.op.starts_with("Random") &&
                    std::ranges::all_of(made.from, &Tensor::constant);
    if (only_rearranges(node)) {
      made.constant = node.required(0).constant;
      made.alias_of = &node.required(0).original();
    }

    std::vector<Tensor*> outputs;
    for (std::optional<Dims>& dims : infer_shapes(node, opset_)) {
      const std::string& name = proto.output(static_cast<int>(outputs.size()));
      Tensor& output = *outputs.emplace_back(&add(made));
      // Later outputs reach the inputs through the first, which keeps a wide node's cost linear.
      made.from = {outputs.front()};
      output.dims = std::move(dims);
      const auto declared = scope.declared.find(name);
      sizes_.complete(output, name, declared != scope.declared.end() ? declared->second : nullptr);
    }
    fold_values(node, outputs);
    for (Tensor* output : outputs) output->constant = output->constant || output->values;

    if (!outputs.front()->constant) {
      NodeWork work = work_of(node, outputs.front()->dims);
      if (!is_known_operator(node, opset_)) work.left_out = Omission::unread_operator;
      if (work.left_out) pass_.skipped.push_back({*work.left_out, written.op, written.inputs});
      append(pass_.products, work.products);
    }
    return {outputs.begin(), outputs.end()};
  }

  // Where the condition depends on the data, the branch with more work stands for both.
  TensorList run_if(const Node& node, const Scope& scope) {
    if (const std::optional<double> condition = node.required(0).scalar()) {
      return run_graph(subgraph(node, *condition != 0 ? "then_branch" : "else_branch"), scope, {});
    }
    const auto run_branch = [&](const char* key) {
      Pass around = std::exchange(pass_, {});
      TensorList outputs = run_graph(subgraph(node, key), scope, {});
      return std::pair(std::exchange(pass_, std::move(around)), std::move(outputs));
    };
    auto taken = run_branch("then_branch");
    auto other = run_branch("else_branch");
    if (multiply_adds(other.first.products) > multiply_adds(taken.first.products)) {
      std::swap(taken, other);
    }
    append(pass_.products, taken.first.products);
    append(pass_.skipped, taken.first.skipped);
    append(pass_.trips, taken.first.trips);
    for (const Product& product : other.first.products) {
      pass_.skipped.push_back({Omission::other_branch, "", {product.weights}});
    }
    for (const Tensor*& output : taken.second) output = varying(output);
    return taken.second;
  }

  TensorList run_loop(const Node& node, const Scope& scope) {
    const onnx::GraphProto& body = subgraph(node, "body");
    // A "while" loop has no trip count, or the largest number there is.
    const Tensor* limit = node.input(0);
    const double given = limit != nullptr ? limit->scalar().value_or(-1) : -1;
    Tensor& trips = add({});
    if (given >= 0 && given <= Shape::max_dimension) {
      trips = {.dims = Dims{clamped_integer(given)}, .from = {limit}};
    } else {
      trips.dims = Dims{sizes_.value(node.name + ":trips", trips)};
    }
    TensorList inputs = {&add({.dims = Dims{}, .type = element_type(onnx::TensorProto::INT64)}),
                         &add({.dims = Dims{}, .type = element_type(onnx::TensorProto::BOOL)})};
    for (int i = 2; i < std::ssize(node.inputs); ++i) {
      inputs.push_back(carried(node.required(i), body, i, i - 1));
    }
    TensorList outputs = run_body(body, scope, inputs, trips);
    if (outputs.empty()) node.refuse("has a body without outputs");
    outputs.erase(outputs.begin());  // The condition.
    return after_loop(std::move(outputs), inputs.size() - 2, trips, {});
  }

  TensorList run_scan(const Node& node, const Scope& scope) {
    const onnx::GraphProto& body = subgraph(node, "body");
    const std::int64_t scanned = node.integer("num_scan_inputs", 0);
    const std::int64_t states = std::ssize(node.inputs) - scanned;
    if (scanned < 1 || states < 0) node.refuse("has nothing to scan");
    const Dims axes = *node.integers("scan_input_axes");
    Tensor& trips = add({});
    TensorList inputs;
    for (int i = 0; i < states; ++i) inputs.push_back(carried(node.required(i), body, i, i));
    for (std::int64_t i = 0; i < scanned; ++i) {
      const Tensor& whole = node.required(states + i);
      Tensor& step = *varying(&whole);
      inputs.push_back(&step);
      const auto axis =
          axis_index(i < std::ssize(axes) ? axes[i] : 0, step.dims ? step.dims->size() : 0);
      if (!axis) continue;
      trips = {.dims = Dims{(*step.dims)[*axis]}, .from = {&whole}};
      step.dims->erase(step.dims->begin() + static_cast<std::ptrdiff_t>(*axis));
    }
    if (!trips.dims) trips.dims = Dims{sizes_.value(node.name + ":trips", trips)};
    return after_loop(run_body(body, scope, inputs, trips), states, trips,
                      *node.integers("scan_output_axes"));
  }

  const Tensor* carried(const Tensor& first, const onnx::GraphProto& body, int input, int output) {
    if (first.constant) charge(body.node_size());
    return first.constant && passes_through(body, input, output) ? &first : varying(&first);
  }

  // The first trip stands for all. The count is the one size of `trips`.
  TensorList run_body(const onnx::GraphProto& body, const Scope& scope, const TensorList& inputs,
                      const Tensor& trips) {
    const std::size_t before = pass_.products.size();
    TensorList outputs = run_graph(body, scope, inputs);
    for (Product& product : std::span(pass_.products).subspan(before)) {
      product.calls *= element_count(*trips.dims);
    }
    if (pass_.products.size() > before) pass_.trips.push_back(&trips);
    return outputs;
  }

  // The outputs after the first `states` are those of all trips, stacked.
  TensorList after_loop(TensorList outputs, std::size_t states, const Tensor& trips,
                        const Dims& axes) {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      Tensor& output = *varying(outputs[i]);
      outputs[i] = &output;
      if (i < states || !output.dims) continue;
      const auto axis =
          axis_index(i - states < axes.size() ? axes[i - states] : 0, output.dims->size() + 1);
      output.from.push_back(&trips);
      output.dims->insert(output.dims->begin() + static_cast<std::ptrdiff_t>(axis.value_or(0)),
                          trips.dims->front());
      if (output.dims->size() > max_rank) output.dims.reset();
    }
    return outputs;
  }

  TensorList run_function(const onnx::FunctionProto& function, const Node& call,
                          const Scope& outer) {
    charge(static_cast<std::int64_t>(function.ByteSizeLong()));
    Scope scope{.call = &call, .depth = outer.depth + 1};
    for (int i = 0; i < function.input_size(); ++i)
      scope.tensors[function.input(i)] = call.input(i);
    run_nodes(function.node(), scope);
    TensorList outputs;
    for (const std::string& name : function.output()) outputs.push_back(scope.find(name));
    return outputs;
  }

  // For parts of the file that are gone through again.
  void charge(std::int64_t bytes) {
    repeated_bytes_ += bytes;
    if (repeated_bytes_ > max_graph_bytes) throw_graph_too_large();
  }

  Tensor& add(Tensor tensor) { return tensors_->emplace_back(std::move(tensor)); }

  // A tensor of the same shape, whose values are not known.
  Tensor* varying(const Tensor* like) {
    return &add(like == nullptr ? Tensor{}
                                : Tensor{.dims = like->dims, .type = like->type, .from = {like}});
  }

  // A function's weights are the same in each of its calls.
  template <typename Proto>
  const Tensor* stored(const Proto& proto) {
    const Tensor*& tensor = stored_[&proto];
    if (tensor == nullptr) tensor = &add(stored_tensor(proto));
    return tensor;
  }

  SymbolicSizes sizes_;
  Tensors* tensors_;
  int opset_ = 1;
  std::map<std::string, const onnx::FunctionProto*> functions_;
  std::unordered_map<const void*, const Tensor*> stored_;
  std::int64_t nodes_ = 0;
  std::int64_t repeated_bytes_ = 0;
  Pass pass_;
};

}  // namespace

Pass walk_model(const onnx::ModelProto& model, const ModelSizes& sizes, Tensors& tensors) {
  return Walk(model, sizes, tensors).take_pass();
}

}  // namespace breakeven::graph
