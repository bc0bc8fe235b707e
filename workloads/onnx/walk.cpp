#include "workloads/onnx/walk.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "support/input/text.h"
#include "support/require.h"
#include "workloads/onnx/infer.h"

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

double work_of(std::span<NodeStep* const> steps) {
  double sum = 0;
  for (const NodeStep* step : steps) sum += step->work();
  return sum;
}

// These came with IR version 9 and 10, after Debian's library.
constexpr int node_overload_field = 8;
constexpr int function_defaults_field = 11;
constexpr int function_overload_field = 13;

std::string overload_of(const google::protobuf::MessageLite& message, int field) {
  const std::vector<std::string> contents = field_contents(message, field);
  return contents.empty() ? "" : contents.back();
}

class Walk {
 public:
  Walk(const onnx::ModelProto& model, Pass& pass) : pass_(pass) {
    for (const auto& import : model.opset_import()) {
      if (!full_name(import.domain(), "").empty()) continue;
      opset_ = static_cast<int>(std::clamp<std::int64_t>(import.version(), 1, 1000));
    }
    for (const onnx::FunctionProto& function : model.functions()) {
      Function& known = functions_[full_name(function.domain(), function.name())]
                                  [overload_of(function, function_overload_field)];
      known.proto = &function;
      for (const std::string& bytes : field_contents(function, function_defaults_field)) {
        if (!known.defaults.emplace_back().ParseFromString(bytes))
          throw_damaged("a function's default cannot be parsed");
      }
    }
    add_step({.op = Operator::transfer, .rows = 0});
    pass_.outputs = run_graph(model.graph(), {}, {});
    for (int i = 0; i < model.graph().output_size(); ++i) {
      if (pass_.outputs[i] == nullptr) throw_damaged("an output is missing");
      const int type = model.graph().output(i).type().tensor_type().elem_type();
      pass_.outputs[i] = &add({.dims = pass_.outputs[i]->dims,
                               .type = element_type(type != 0 ? type : onnx::TensorProto::FLOAT),
                               .from = {pass_.outputs[i]}});
    }
  }

 private:
  struct Function {
    const onnx::FunctionProto* proto = nullptr;
    std::vector<onnx::AttributeProto> defaults;
  };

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
      if (i < std::ssize(given) && given[i] != nullptr) {
        scope.tensors[input.name()] = given[i];
      } else if (!scope.tensors.contains(input.name())) {  // Old models list their weights here.
        Tensor& tensor = add({.type = element_type(input.type().tensor_type().elem_type()),
                              .made_by = pass_.steps.front(),
                              .lost_at = input.name()});
        pass_.sizes.complete(tensor, input.name(), &input.type(),
                             {Origin::input, "the input " + excerpt(input.name())});
        count_values(tensor);
        scope.tensors[input.name()] = &tensor;
        if (scope.depth == 1) pass_.inputs.push_back(&tensor);
      }
    }
    run_nodes(graph.node(), scope);
    TensorList outputs;
    for (const auto& output : graph.output()) outputs.push_back(scope.find(output.name()));
    return outputs;
  }

  void run_nodes(const NodeList& nodes, Scope& scope) {
    require(scope.depth <= max_graph_depth,
            "subgraphs and functions are nested beyond the limit of {}", max_graph_depth);
    // A node with very many inputs or outputs takes as long as several.
    for (const auto& node : nodes) nodes_ += 1 + (node.input_size() + node.output_size()) / 16;
    if (nodes_ > max_graph_nodes) throw_graph_too_large();
    for (const onnx::NodeProto& proto : nodes) {
      const TensorList outputs = run_node(proto, scope);
      for (int i = 0; i < proto.output_size(); ++i) {
        const bool made = i < std::ssize(outputs) && outputs[i] != nullptr;
        scope.tensors[proto.output(i)] = made ? outputs[i] : &add({.lost_at = proto.op_type()});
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
      charge(static_cast<std::int64_t>(proto.ByteSizeLong()));
      const auto overload = function->second.find(overload_of(proto, node_overload_field));
      if (overload == function->second.end()) node.refuse("calls an overload that the model lacks");
      return run_function(overload->second, node, scope);
    }
    return run_operator(node, proto, scope);
  }

  // All of a node's output but its dims and values.
  static Tensor output_of(const Node& node, const Node& written) {
    Tensor made{.type = output_type(node), .lost_at = written.op};
    std::ranges::copy_if(node.inputs, std::back_inserter(made.from), std::identity());
    const auto is_constant = [](const Tensor* input) {
      return input == nullptr || input->constant;
    };
    made.constant = !made.from.empty() && !node.op.starts_with("Random") &&
                    std::ranges::all_of(written.inputs, is_constant);
    for (const Tensor* input : made.from) {
      made.is_bound = made.is_bound || input->is_bound;
      made.parts = std::max(made.parts, input->original().parts);
      made.last_known_values = std::max(made.last_known_values, input->last_known_values);
      if (!input->dims) made.lost_at = input->lost_at;
    }
    if (only_rearranges(node)) {
      made.constant = node.required(0).constant;
      made.alias_of = &node.required(0).original();
      made.repeats = node.required(0).repeats;
    }
    // A loop's counter picks a layer from a stack of weights.
    const Tensor* stack = node.input(0);
    if (node.op == "Gather" && node.required(1).original().parts == 0 && stack != nullptr &&
        stack->constant && stack->dims && stack->dims->size() > 2 && node.integer("axis", 0) == 0) {
      made.constant = true;
      made.parts = static_cast<double>(stack->dims->front());
    }
    return made;
  }

  TensorList run_operator(const Node& written, const onnx::NodeProto& proto, const Scope& scope) {
    const Node node = in_plain_form(written, pass_.tensors);
    Tensor made = output_of(node, written);
    SymbolicSizes::Source source{
        Origin::data, fmt::format("the {} node {}", excerpt(written.op), excerpt(node.name))};
    // These give at most as many values along an axis as they take.
    if (is_among(node.op, {"Compress", "NonMaxSuppression", "NonZero", "TopK", "Unique"}) &&
        node.required(0).dims) {
      source = {Origin::bounded_data, source.text, clamped_integer(node.inputs[0]->count())};
    }
    std::vector<Tensor*> outputs;
    for (std::optional<Dims>& dims : infer_shapes(node, opset_)) {
      const std::string& name = proto.output(static_cast<int>(outputs.size()));
      Tensor& output = *outputs.emplace_back(&add(made));
      // Later outputs reach the inputs through the first, which keeps a wide node's cost linear.
      made.from = {outputs.front()};
      output.dims = std::move(dims);
      const auto declared = scope.declared.find(name);
      pass_.sizes.complete(output, name,
                           declared != scope.declared.end() ? declared->second : nullptr, source);
      count_values(output);
    }
    fold_values(node, outputs);
    for (Tensor* output : outputs) output->constant = output->constant || output->values;
    Tensor& first = *outputs.front();
    if (is_among(node.op, {"Expand", "Tile"}) && first.dims &&
        node.required(0).last_known_values > 0)
      first.repeats = node.inputs[0]->repeats *
                      std::max(1.0, first.count() / node.inputs[0]->last_known_values);
    if (!first.constant) add_steps(written, node, outputs);
    // A classifier's first output is the label, and its second the product.
    if (written.op.ends_with("LinearClassifier")) return {&add({.lost_at = written.op}), &first};
    return {outputs.begin(), outputs.end()};
  }

  void add_steps(const Node& written, const Node& node, std::span<Tensor* const> outputs) {
    auto steps = is_known_operator(node, opset_) ? steps_of(written, node, outputs) : std::nullopt;
    if (!steps) steps = {unknown_step(node, outputs.front()->lost_at, largest_values_)};
    for (NodeStep& step : *steps) {
      NodeStep* maker = step.unknown.empty() ? fused_into(written, step) : nullptr;
      if (maker == nullptr) maker = &add_step(std::move(step));
      maker->tensors.push_back(outputs.front());
      for (Tensor* output : outputs) output->made_by = maker;
    }
  }

  // Where the condition depends on the data, the branch with more work stands for both.
  TensorList run_if(const Node& node, const Scope& scope) {
    if (const std::optional<double> condition = node.required(0).scalar()) {
      return run_graph(subgraph(node, *condition != 0 ? "then_branch" : "else_branch"), scope, {});
    }
    const auto run_branch = [&](const char* key) {
      const auto before = std::ssize(pass_.steps);
      TensorList outputs = run_graph(subgraph(node, key), scope, {});
      std::vector<NodeStep*> steps(pass_.steps.begin() + before, pass_.steps.end());
      pass_.steps.resize(before);
      return std::pair(std::move(steps), std::move(outputs));
    };
    auto taken = run_branch("then_branch");
    auto other = run_branch("else_branch");
    if (work_of(other.first) > work_of(taken.first)) std::swap(taken, other);
    pass_.steps.insert(pass_.steps.end(), taken.first.begin(), taken.first.end());
    if (!taken.first.empty()) pass_.open_branches.push_back(node.name);
    for (std::size_t i = 0; i < taken.second.size(); ++i) {
      Tensor* output = varying(taken.second[i]);
      if (i >= other.second.size() || other.second[i] == nullptr ||
          other.second[i]->dims != output->dims)
        output = &add({.last_known_values = output->last_known_values, .lost_at = "If"});
      taken.second[i] = output;
    }
    return taken.second;
  }

  TensorList run_loop(const Node& node, const Scope& scope) {
    const onnx::GraphProto& body = subgraph(node, "body");
    TensorList inputs = {
        &add({.dims = Dims{}, .type = element_type(onnx::TensorProto::INT64), .parts = 0}),
        &add({.dims = Dims{},
              .values = {{1}},
              .type = element_type(onnx::TensorProto::BOOL),
              .constant = true})};
    for (int i = 2; i < std::ssize(node.inputs); ++i) {
      inputs.push_back(carried(node.required(i), body, i, i - 1));
    }
    const std::size_t first_step = pass_.steps.size();
    TensorList outputs = run_graph(body, scope, inputs);
    if (outputs.empty()) node.refuse("has a body without outputs");
    // The count holds only where no condition ends the loop sooner.
    const auto is_true = [](const Tensor* condition) {
      return condition != nullptr && condition->scalar() == 1;
    };
    const double given = node.input(0) != nullptr ? node.inputs[0]->scalar().value_or(-1) : -1;
    Tensor& trips = add({.from = {node.input(0)}});
    if (given >= 0 && given <= Shape::max_dimension &&
        (node.input(1) == nullptr || (is_true(node.inputs[1]) && is_true(outputs.front()))))
      trips.dims = Dims{clamped_integer(given)};
    outputs.erase(outputs.begin());
    return after_loop(node, first_step, {inputs.begin() + 2, inputs.end()}, std::move(outputs),
                      trips);
  }

  TensorList run_scan(const Node& node, const Scope& scope) {
    const onnx::GraphProto& body = subgraph(node, "body");
    const std::int64_t scanned = node.integer("num_scan_inputs", 0);
    const std::int64_t states = std::ssize(node.inputs) - scanned;
    if (scanned < 1 || states < 0) node.refuse("has nothing to scan");
    require(opset_ >= 9,
            "a Scan node of operator set 8 is not read; convert the model to a later one");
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
      step.constant = whole.constant;
      if (whole.constant) step.parts = static_cast<double>((*step.dims)[*axis]);
      step.dims->erase(step.dims->begin() + static_cast<std::ptrdiff_t>(*axis));
    }
    const std::size_t first_step = pass_.steps.size();
    TensorList outputs = run_graph(body, scope, inputs);
    inputs.resize(states);
    return after_loop(node, first_step, inputs, std::move(outputs), trips);
  }

  const Tensor* carried(const Tensor& first, const onnx::GraphProto& body, int input, int output) {
    if (first.constant) charge(body.node_size());
    return first.constant && passes_through(body, input, output) ? &first : varying(&first);
  }

  // The first trip stands for all, unless a state changes its shape. The count is the one size of
  // `trips`. The outputs after the states are those of all trips, stacked.
  TensorList after_loop(const Node& node, std::size_t first_step, const TensorList& states,
                        TensorList outputs, Tensor& trips) {
    if (!trips.dims)
      trips.dims = Dims{pass_.sizes.value(node.name + ":trips",
                                          {Origin::data, "the loop " + excerpt(node.name)}, trips)};
    const double count = element_count(*trips.dims);
    const bool is_steady = outputs.size() >= states.size() &&
                           std::ranges::equal(states, std::span(outputs).first(states.size()),
                                              [](const Tensor* in, const Tensor* out) {
                                                return out != nullptr && in->dims == out->dims;
                                              });
    for (NodeStep* step : std::span(pass_.steps).subspan(first_step)) {
      const double layers =
          step->weights != nullptr && step->count == 1
              ? std::clamp(step->weights->original().parts, 1.0, std::max(count, 1.0))
              : 1;
      step->count *= layers;
      step->calls *= std::ceil(count / layers);
      step->tensors.push_back(&trips);
      if (!is_steady && step->unknown.empty()) step->unknown = node.op;
    }
    if (!is_steady) return {};
    const Dims axes = *node.integers("scan_output_axes");
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      Tensor& output = *varying(outputs[i]);
      outputs[i] = &output;
      if (i < states.size() || !output.dims) continue;
      const auto axis = axis_index(i - states.size() < axes.size() ? axes[i - states.size()] : 0,
                                   output.dims->size() + 1);
      output.from.push_back(&trips);
      output.dims->insert(output.dims->begin() + static_cast<std::ptrdiff_t>(axis.value_or(0)),
                          trips.dims->front());
      if (output.dims->size() > max_rank) output.dims.reset();
      count_values(output);
    }
    return outputs;
  }

  TensorList run_function(const Function& called, Node call, const Scope& outer) {
    const onnx::FunctionProto& function = *called.proto;
    for (const onnx::AttributeProto& value : called.defaults)
      call.attributes.try_emplace(value.name(), &value);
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

  Tensor& add(Tensor tensor) { return pass_.tensors.emplace_back(std::move(tensor)); }

  NodeStep& add_step(NodeStep step) {
    return *pass_.steps.emplace_back(&pass_.all_steps.emplace_back(std::move(step)));
  }

  void count_values(Tensor& tensor) {
    if (tensor.dims) tensor.last_known_values = element_count(*tensor.dims);
    if (!tensor.constant) largest_values_ = std::max(largest_values_, tensor.last_known_values);
  }

  // A tensor of the same shape, whose values are not known.
  Tensor* varying(const Tensor* like) {
    if (like == nullptr) return &add({.lost_at = "a missing output"});
    return &add({.dims = like->dims,
                 .type = like->type,
                 .from = {like},
                 .is_bound = like->is_bound,
                 .last_known_values = like->last_known_values,
                 .lost_at = like->lost_at});
  }

  // A function's weights are the same in each of its calls.
  template <typename Proto>
  const Tensor* stored(const Proto& proto) {
    Tensor*& tensor = stored_[&proto];
    if (tensor == nullptr) count_values(*(tensor = &add(stored_tensor(proto))));
    return tensor;
  }

  Pass& pass_;
  int opset_ = 1;
  /// By name and overload.
  std::map<std::string, std::map<std::string, Function>> functions_;
  std::unordered_map<const void*, Tensor*> stored_;
  std::int64_t nodes_ = 0;
  std::int64_t repeated_bytes_ = 0;
  double largest_values_ = 0;
};

}  // namespace

void walk_model(const onnx::ModelProto& model, Pass& pass) { const Walk walk(model, pass); }

}  // namespace breakeven::graph
