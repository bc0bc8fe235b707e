// The shapes that are not left to ONNX's library.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/input/text.h"
#include "workloads/onnx/infer.h"

namespace breakeven::graph {
namespace {

std::int64_t item_or(const Dims& list, std::size_t index, std::int64_t otherwise) {
  return index < list.size() ? list[index] : otherwise;
}

// The axes that a node names, or else all. Empty where they are not known, or are none of `dims`.
std::optional<Dims> axes_of(const Node& node, std::optional<std::size_t> input, const Dims& dims) {
  std::optional<Dims> axes = node.integers("axes", input);
  if (!axes) return {};
  if (axes->empty()) {
    axes->resize(dims.size());
    std::iota(axes->begin(), axes->end(), 0);
  }
  for (std::int64_t& axis : *axes) {
    const auto index = axis_index(axis, dims.size());
    if (!index) return {};
    axis = static_cast<std::int64_t>(*index);
  }
  return axes;
}

// Of a convolution or a pooling.
std::optional<Dims> windowed(const Node& node, Dims dims) {
  if (dims.size() < 3) return {};
  const bool channels_last = node.integer("channels_last", 0) != 0 || node.op == "PoolChannelsLast";
  if (channels_last) std::rotate(dims.begin() + 1, dims.end() - 1, dims.end());
  Dims window =
      node.op == "GlobalPool" ? Dims(dims.begin() + 2, dims.end()) : *node.integers("kernel_shape");
  if (node.op == "Conv") {
    const Dims& weights = *node.required(1).dims;
    if (weights.size() != dims.size()) return {};
    dims[1] = weights[0];
    window.assign(weights.begin() + 2, weights.end());
  }
  if (window.size() + 2 != dims.size()) return {};
  const Dims pads = *node.integers("pads");
  for (std::size_t i = 0; i < window.size(); ++i) {
    std::int64_t& size = dims[i + 2];
    const std::int64_t stride = item_or(*node.integers("strides"), i, 1);
    const std::int64_t span = (window[i] - 1) * item_or(*node.integers("dilations"), i, 1) + 1;
    const std::int64_t start = size + item_or(pads, i, 0);
    const std::int64_t room = node.text("auto_pad").starts_with("SAME")
                                  ? size - 1
                                  : start + item_or(pads, i + window.size(), 0) - span;
    // Rounding up adds no window that starts in the padding.
    const bool rounds_up =
        node.integer("ceil_mode", 0) != 0 && !node.text("auto_pad").starts_with("SAME");
    if (room + (rounds_up ? stride - 1 : 0) < 0) return {};
    size = (room + (rounds_up ? stride - 1 : 0)) / stride + 1;
    if (rounds_up && (size - 1) * stride >= start) --size;
  }
  if (channels_last) std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
  return dims;
}

std::optional<Dims> reduced(const Node& node, Dims dims) {
  const std::optional<Dims> axes = axes_of(node, 1, dims);
  if (!axes) return {};
  if (node.integer("noop_with_empty_axes", 0) != 0 && node.integers("axes", 1)->empty())
    return dims;
  for (const std::int64_t axis : *axes) dims[axis] = node.integer("keepdims", 1) != 0 ? 1 : -1;
  std::erase(dims, -1);
  return dims;
}

std::optional<Dims> padded(const Node& node, Dims dims) {
  const std::optional<Dims> axes = axes_of(node, 3, dims);
  const std::optional<Dims> pads = node.integers("pads", 1);
  if (!axes || !pads || pads->size() != 2 * axes->size()) return {};
  for (std::size_t i = 0; i < axes->size(); ++i)
    dims[(*axes)[i]] += (*pads)[i] + (*pads)[i + axes->size()];
  return dims;
}

std::optional<Dims> resized(const Node& node, Dims dims) {
  const std::optional<Dims> axes = axes_of(node, {}, dims);
  const bool has_sizes = node.input(3) != nullptr && node.inputs[3]->count() > 0;
  const auto& given = node.required(has_sizes ? 3 : node.inputs.size() == 2 ? 1 : 2).values;
  if (!axes || !given || given->size() != axes->size() || element_count(dims) == 0) return {};
  std::vector<double> factors(axes->size());
  for (std::size_t i = 0; i < axes->size(); ++i)
    factors[i] = (*given)[i] / static_cast<double>(dims[(*axes)[i]]);
  const std::string policy = node.text("keep_aspect_ratio_policy");
  for (std::size_t i = 0; i < axes->size(); ++i) {
    std::int64_t& size = dims[(*axes)[i]];
    const double factor =
        policy == "not_larger" ? std::ranges::min(factors) : std::ranges::max(factors);
    size = clamped_integer(!has_sizes ? static_cast<float>(size) * static_cast<float>((*given)[i])
                           : policy.starts_with("not_")
                               ? std::round(factor * static_cast<double>(size))
                               : (*given)[i]);
  }
  return dims;
}

// Into equal parts, of which the last may be shorter.
Shapes split(const Node& node, Dims dims) {
  const auto axis = axis_index(node.integer("axis", 0), dims.size());
  if (!axis) return {};
  std::int64_t left = dims[*axis];
  const std::int64_t each = (left - 1) / static_cast<std::int64_t>(node.outputs) + 1;
  Shapes parts;
  for (; parts.size() < node.outputs; left -= dims[*axis]) {
    dims[*axis] = std::min(each, left);
    parts.emplace_back(dims);
  }
  return parts;
}

// ONNX 1.12 counts the frames as if the window were as short as its one-sided spectrum.
std::optional<Dims> spectrum(const Node& node, const Dims& signal) {
  const std::int64_t step = clamped_integer(node.required(1).scalar().value_or(0));
  const std::int64_t length =
      clamped_integer(node.input(2) != nullptr   ? node.inputs[2]->count()
                      : node.input(3) != nullptr ? node.inputs[3]->scalar().value_or(0)
                                                 : 0);
  if (signal.size() < 2 || step < 1 || length < 1 || signal[1] < length) return {};
  const std::int64_t bins = node.integer("onesided", 1) != 0 ? length / 2 + 1 : length;
  return Dims{signal[0], (signal[1] - length) / step + 1, bins, 2};
}

// ONNX Runtime's blocked layout pads the channels, and names their true count on the way out.
std::optional<Dims> reordered(const Node& node, Dims dims) {
  if (dims.size() != 4) return {};
  const bool leaves = node.attribute("channels") != nullptr;
  dims[1] = node.integer("channels", dims[1]);
  const Dims scales = *node.integers("scales");
  for (std::size_t i = 0; i < 4; ++i)
    dims[i] = clamped_integer(element_count(Dims{dims[i], item_or(scales, i, 1)}));
  if (node.integer("channels_last", 0) != 0)
    std::rotate(dims.begin() + 1, dims.begin() + (leaves ? 2 : 3), dims.end());
  return dims;
}

Shapes attended(const Node& node) {
  const std::optional<AttentionSizes> sizes = attention_sizes(node);
  if (!sizes) return {};
  Dims output = sizes->queries;
  output[3] = sizes->values[3];
  if (node.inputs[0]->dims->size() == 3)
    output = {output[0], output[2], clamped_integer(element_count(Dims{output[1], output[3]}))};
  if (node.op == "ProjectedAttention") return {output};
  return {output, sizes->keys, sizes->values};
}

// An operand's labels, with the axes of an ellipsis as the small numbers, the last being 1.
std::string labels_of(std::string term, std::size_t rank) {
  const std::size_t at = term.find("...");
  if (at == std::string::npos || rank + 3 < term.size()) return term;
  std::string axes(rank + 3 - term.size(), 0);
  std::iota(axes.rbegin(), axes.rend(), 1);
  return term.replace(at, 3, axes);
}

}  // namespace

std::optional<Contraction> einsum_sizes(const Node& node) {
  std::string equation = node.text("equation");
  std::erase(equation, ' ');
  const std::size_t arrow = std::min(equation.find("->"), equation.size());
  std::map<char, std::int64_t> sizes;
  std::size_t start = 0;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (start > arrow) return {};
    const Dims& dims = *node.required(i).dims;
    const std::size_t end = std::min(equation.find(',', start), arrow);
    const std::string labels = labels_of(equation.substr(start, end - start), dims.size());
    if (labels.size() != dims.size()) return {};
    for (std::size_t axis = 0; axis < dims.size(); ++axis)
      sizes[labels[axis]] = std::max(sizes[labels[axis]], dims[axis]);
    start = end + 1;
  }
  // Without an arrow, the output has the ellipsis and then the labels that stand once.
  std::string output = arrow < equation.size() ? equation.substr(arrow + 2) : "...";
  std::size_t broadcast = 0;
  for (const auto& [label, size] : sizes) {
    if (!is_letter(label)) ++broadcast;
    if (is_letter(label) && arrow == equation.size() && std::ranges::count(equation, label) == 1)
      output += label;
  }
  Contraction result;
  for (const char label : labels_of(output, broadcast + std::ranges::count_if(output, is_letter))) {
    const auto found = sizes.extract(label);
    if (!found) return {};
    result.output.push_back(found.mapped());
  }
  for (const auto& [label, size] : sizes) result.depth *= static_cast<double>(size);
  return result;
}

std::optional<AttentionSizes> attention_sizes(const Node& node) {
  const std::int64_t heads = node.integer("q_num_heads", node.integer("num_heads", 0));
  const std::int64_t key_heads = node.integer("kv_num_heads", heads);
  const auto by_head = [](const Dims& dims, std::int64_t count) {
    if (dims.size() == 3 && count > 0) return Dims{dims[0], count, dims[1], dims[2] / count};
    return dims.size() == 4 ? dims : Dims{};
  };
  Dims first = *node.required(0).dims;
  const bool projects = node.op == "ProjectedAttention";
  if (projects && (first.empty() || node.required(1).dims->size() != 2)) return {};
  if (projects) first.back() = node.inputs[1]->dims->back();
  AttentionSizes sizes;
  if (projects || node.input(1) == nullptr) {  // One tensor holds all three.
    if (first.size() != 3 || std::min(heads, key_heads) < 1 ||
        node.attribute("qkv_hidden_sizes") != nullptr)
      return {};
    sizes.queries = sizes.keys = by_head(first, heads + 2 * key_heads);
    sizes.queries[1] = heads;
    sizes.keys[1] = key_heads;
    sizes.values = sizes.keys;
  } else {
    sizes = {by_head(first, heads), by_head(*node.inputs[1]->dims, key_heads),
             by_head(*node.required(2).dims, key_heads)};
  }
  if (sizes.queries.empty() || sizes.keys.empty() || sizes.values.empty()) return {};
  if (const Tensor* past = node.input(3)) {
    if (past->dims->size() != 4) return {};
    sizes.values[2] = sizes.keys[2] += (*past->dims)[2];
  }
  return sizes;
}

std::optional<Shapes> own_shapes(const Node& node) {
  const std::string& op = node.op;
  if (node.input(0) == nullptr || !node.inputs[0]->dims) return {};
  const Dims& dims = *node.inputs[0]->dims;
  if (op == "SameShape" ||
      is_among(op, {"Identity", "Cast", "CastLike", "QuantizeLinear", "DequantizeLinear"}))
    return Shapes{dims};
  if (op == "SkipNorm") return Shapes{dims, {}, {}, dims};
  if (is_among(op, {"Conv", "Pool", "PoolChannelsLast", "GlobalPool"}))
    return Shapes(2, windowed(node, dims));
  if (op.starts_with("Reduce")) return Shapes{reduced(node, dims)};
  if (op == "Pad") return Shapes{padded(node, dims)};
  if (op == "Resize") return Shapes{resized(node, dims)};
  if (op == "Split" && node.attribute("num_outputs") != nullptr) return split(node, dims);
  if (op == "STFT") return Shapes{spectrum(node, dims)};
  if (op == "Reorder") return Shapes{reordered(node, dims)};
  if (is_among(op, {"Attention", "ProjectedAttention"})) return attended(node);
  if (op != "Einsum") return {};
  const std::optional<Contraction> sizes = einsum_sizes(node);
  return sizes ? Shapes{sizes->output} : Shapes{};
}

}  // namespace breakeven::graph
