// The arithmetic that a graph does on its own sizes.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "support/input/text.h"
#include "workloads/onnx/infer.h"

namespace breakeven::graph {
namespace {

using Values = std::vector<double>;

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

const std::map<std::string_view, double (*)(double)> unary_operators = {
    {"Abs", [](double a) { return std::abs(a); }},
    {"Ceil", [](double a) { return std::ceil(a); }},
    {"Expand", [](double a) { return a; }},
    {"Floor", [](double a) { return std::floor(a); }},
    {"Neg", [](double a) { return -a; }},
    {"Not", [](double a) { return a == 0 ? 1.0 : 0.0; }},
    {"Reciprocal", [](double a) { return 1 / a; }},
    {"Relu", [](double a) { return std::max(a, 0.0); }},
    {"Round", [](double a) { return std::nearbyint(a); }},
    {"Sqrt", [](double a) { return std::sqrt(a); }},
};

const std::map<std::string_view, double (*)(double, double)> binary_operators = {
    {"Add", [](double a, double b) { return a + b; }},
    {"And", [](double a, double b) { return a != 0 && b != 0 ? 1.0 : 0.0; }},
    {"Div", [](double a, double b) { return a / b; }},
    {"Equal", [](double a, double b) { return a == b ? 1.0 : 0.0; }},
    {"Greater", [](double a, double b) { return a > b ? 1.0 : 0.0; }},
    {"GreaterOrEqual", [](double a, double b) { return a >= b ? 1.0 : 0.0; }},
    {"Less", [](double a, double b) { return a < b ? 1.0 : 0.0; }},
    {"LessOrEqual", [](double a, double b) { return a <= b ? 1.0 : 0.0; }},
    {"Max", [](double a, double b) { return std::max(a, b); }},
    {"Min", [](double a, double b) { return std::min(a, b); }},
    {"Mod", [](double a, double b) { return a - b * std::floor(a / b); }},
    {"Mul", [](double a, double b) { return a * b; }},
    {"Or", [](double a, double b) { return a != 0 || b != 0 ? 1.0 : 0.0; }},
    {"Pow", [](double a, double b) { return std::pow(a, b); }},
    {"Sub", [](double a, double b) { return a - b; }},
};

const std::map<std::string_view, std::string_view> reductions = {
    {"ReduceMax", "Max"}, {"ReduceMin", "Min"}, {"ReduceProd", "Mul"}, {"ReduceSum", "Add"}};

// With broadcasting.
double value_at(const Tensor& tensor, const Dims& place) {
  const Dims& dims = *tensor.dims;
  if (place.size() < dims.size()) return no_value;
  std::int64_t index = 0;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    const std::int64_t at = dims[axis] == 1 ? 0 : place[place.size() - dims.size() + axis];
    if (at < 0 || at >= dims[axis]) return no_value;
    index = index * dims[axis] + at;
  }
  return (*tensor.values)[index];
}

double elementwise_value(const Node& node, const Dims& place) {
  const auto unary = unary_operators.find(node.op);
  const auto binary = binary_operators.find(node.op);
  double value = value_at(node.required(0), place);
  if (node.op == "Where") return value_at(node.required(value != 0 ? 1 : 2), place);
  if (unary != unary_operators.end()) return unary->second(value);
  for (std::size_t i = 1; i < node.inputs.size(); ++i) {
    const double other = value_at(node.required(i), place);
    value = node.integer("fmod", 0) != 0 ? std::fmod(value, other) : binary->second(value, other);
  }
  return value;
}

double sliced_value(const Node& node, Dims place) {
  const Tensor& data = node.required(0);
  const Dims starts = *node.integers("starts", 1);
  const Dims axes = *node.integers("axes", 3);
  const Dims steps = *node.integers("steps", 4);
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const auto axis = axis_index(i < axes.size() ? axes[i] : static_cast<int>(i), place.size());
    if (!axis || place.size() != data.dims->size()) return no_value;
    const std::int64_t size = (*data.dims)[*axis];
    const std::int64_t start = starts[i] < 0 ? starts[i] + size : starts[i];
    if (std::abs(place[*axis]) > max_values) return no_value;
    place[*axis] = std::max<std::int64_t>(0, std::min(start, size - 1)) +
                   place[*axis] * (i < steps.size() ? steps[i] : 1);
  }
  return value_at(data, place);
}

double transposed_value(const Node& node, const Dims& place) {
  const Dims order = *node.integers("perm");
  Dims source(place.rbegin(), place.rend());
  for (std::size_t i = 0; i < std::min(order.size(), place.size()); ++i) {
    const auto axis = axis_index(order[i], place.size());
    if (!axis) return no_value;
    source[*axis] = place[i];
  }
  return value_at(node.required(0), source);
}

double joined_value(const Node& node, Dims place) {
  const auto axis = axis_index(node.integer("axis", 0), place.size());
  for (std::size_t i = 0; axis && i < node.inputs.size(); ++i) {
    const Dims& dims = *node.required(i).dims;
    if (dims.size() != place.size()) break;
    if (place[*axis] < dims[*axis]) return value_at(node.required(i), place);
    place[*axis] -= dims[*axis];
  }
  return no_value;
}

double gathered_value(const Node& node, Dims place) {
  const Dims& dims = *node.required(0).dims;
  const Tensor& indices = node.required(1);
  const auto axis = axis_index(node.integer("axis", 0), dims.size());
  if (!axis || place.size() + 1 != dims.size() + indices.dims->size()) return no_value;
  const auto first = place.begin() + static_cast<std::ptrdiff_t>(*axis);
  const auto last = first + std::ssize(*indices.dims);
  const double index = value_at(indices, {first, last});
  if (std::isnan(index)) return no_value;
  place.insert(place.erase(first, last), clamped_integer(index) + (index < 0 ? dims[*axis] : 0));
  return value_at(node.required(0), place);
}

// Or `no_value`. `before` is the extent of a Split's earlier outputs.
double output_value(const Node& node, Dims place, std::int64_t before) {
  const std::string& op = node.op;
  if (op == "Where" || is_elementwise(op)) return elementwise_value(node, place);
  if (op == "Slice") return sliced_value(node, place);
  if (op == "Transpose") return transposed_value(node, place);
  if (op == "Concat") return joined_value(node, place);
  if (op == "Gather") return gathered_value(node, place);
  if (const auto axis = axis_index(node.integer("axis", 0), place.size()); op == "Split" && axis) {
    place[*axis] += before;
    return value_at(node.required(0), place);
  }
  if (op == "Range" && place.size() == 1)
    return value_at(node.required(0), {}) +
           static_cast<double>(place[0]) * value_at(node.required(2), {});
  if (op != "ConstantOfShape") return no_value;
  const onnx::AttributeProto* given = node.attribute("value");
  return given != nullptr ? stored_tensor(*given).scalar().value_or(no_value) : 0;
}

Values tabulated(const Node& node, const Dims& dims, std::int64_t before) {
  Values values(static_cast<std::size_t>(element_count(dims)));
  for (std::int64_t index = 0; index < std::ssize(values); ++index) {
    Dims place(dims.size());
    std::int64_t rest = index;
    for (std::size_t axis = dims.size(); axis-- > 0; rest /= dims[axis]) {
      place[axis] = rest % dims[axis];
    }
    values[index] = output_value(node, std::move(place), before);
  }
  return values;
}

std::optional<Values> measured_values(const Node& node, const Dims& output) {
  const std::optional<Dims>& dims = node.required(0).dims;
  if (!dims) return std::nullopt;
  if (node.op == "Size") return Values{element_count(*dims)};
  const std::int64_t rank = std::ssize(*dims);
  const std::int64_t given = node.integer("start", 0);
  const auto start = std::clamp<std::int64_t>(given < 0 ? given + rank : given, 0, rank);
  const auto end = std::min(start + clamped_integer(element_count(output)), rank);
  return Values(dims->begin() + start, dims->begin() + end);
}

std::optional<Values> values_of(const Node& node, const Dims& dims, std::int64_t before) {
  if (is_among(node.op, {"Shape", "Size"})) return measured_values(node, dims);
  if (node.op == "CastLike") return node.required(0).values;
  if (!std::ranges::all_of(node.inputs, [](const Tensor* t) { return !t || t->values; })) return {};
  if (is_among(node.op, {"Cast", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze"})) {
    return node.required(0).values;
  }
  if (const auto reduction = reductions.find(node.op); reduction != reductions.end()) {
    const Values& all = *node.required(0).values;
    if (all.empty()) return std::nullopt;
    return Values{std::accumulate(all.begin() + 1, all.end(), all.front(),
                                  binary_operators.at(reduction->second))};
  }
  return tabulated(node, dims, before);
}

double rounded_to(const ElementType& type, double value) {
  if (!(std::abs(value) <= std::numeric_limits<float>::max())) return no_value;
  if (type.name == "bool") return value != 0 ? 1 : 0;
  if (type.is_index) return std::trunc(value);
  return type.bits > 32 ? value : static_cast<float>(value);
}

}  // namespace

ElementType output_type(const Node& node) {
  using Type = onnx::TensorProto;
  const std::string& op = node.op;
  if (is_among(op, {"ArgMax", "ArgMin", "NonZero", "Shape", "Size"}))
    return element_type(Type::INT64);
  if (is_among(op, {"Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"})) {
    return element_type(Type::BOOL);
  }
  if (op == "Where") return node.required(1).type;
  if (op == "ConstantOfShape") {
    const onnx::AttributeProto* value = node.attribute("value");
    return element_type(value != nullptr ? value->t().data_type() : Type::FLOAT);
  }
  if (op == "QuantizeLinear") {
    return node.input(2) != nullptr ? node.inputs[2]->type
                                    : element_type(node.integer("output_dtype", Type::UINT8));
  }
  if (op.starts_with("Cast")) {
    const Tensor& before = node.required(0);
    const ElementType after =
        op == "Cast" ? element_type(node.integer("to", 0)) : node.required(1).type;
    // Weights that are widened as the model loads have the type that the file gives them.
    const bool widened = before.constant && !before.values && before.type.bits < after.bits;
    return widened && !before.type.is_index ? before.type : after;
  }
  // In scale * weights, too, the weights decide.
  const Tensor* main = node.input(0);
  const Tensor* other = node.input(1);
  if (op == "Mul" && main && main->dims && other && other->count() > main->count()) main = other;
  return main != nullptr ? main->type : element_type(Type::FLOAT);
}

void fold_values(const Node& node, std::span<Tensor* const> outputs) {
  std::int64_t before = 0;
  for (Tensor* output : outputs) {
    if (!output->dims || output->count() > max_values) return;
    const Dims& dims = *output->dims;
    std::optional<Values> values = values_of(node, dims, before);
    if (!values || static_cast<double>(values->size()) != element_count(dims)) return;
    for (double& value : *values) value = rounded_to(output->type, value);
    if (std::ranges::any_of(*values, [](double value) { return std::isnan(value); })) return;
    output->values = std::move(values);
    if (const auto axis = axis_index(node.integer("axis", 0), dims.size())) before += dims[*axis];
  }
}

bool is_elementwise(std::string_view op) {
  return unary_operators.contains(op) || binary_operators.contains(op);
}

bool only_rearranges(const Node& node) {
  return is_among(node.op, {"Cast", "CastLike", "DequantizeLinear", "Flatten", "Identity",
                            "QuantizeLinear", "Reshape", "Squeeze", "Transpose", "Unsqueeze"});
}

}  // namespace breakeven::graph
