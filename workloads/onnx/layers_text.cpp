#include "workloads/onnx/layers_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "breakeven/error.h"
#include "support/input/text.h"
#include "workloads/files/layer_reader.h"
#include "workloads/onnx/sizes.h"

namespace breakeven {
namespace {

std::string counted(std::ptrdiff_t count, std::string_view noun, std::string_view after = "") {
  return fmt::format("{} {}{}{}", count, noun, count == 1 ? "" : "s", after);
}

std::string omission_text(const LeftOut& group) {
  switch (group.kind) {
    case Omission::lookup:
      return counted(group.nodes, "lookup");
    case Omission::attention:
      return counted(group.nodes, "product", " without constant weights, as in attention");
    case Omission::depthwise:
      return counted(group.nodes, "depthwise convolution");
    case Omission::other_branch:
      return counted(group.nodes, "product", " in the cheaper branch of an If");
    case Omission::unread_operator:
      return counted(group.nodes, excerpt(group.op) + " node");
    case Omission::other_weights:
      break;
  }
  return "biases, norms and other constants";
}

std::string share_text(double bytes, double all_bytes) {
  const double percent = 100 * bytes / all_bytes;
  return percent < 0.05 ? "under 0.1%" : fmt::format("{:.1f}%", percent);
}

}  // namespace

std::string layers_csv(const std::vector<ModelLayer>& layers,
                       std::optional<double> passes_per_second) {
  std::string text = fmt::format("name,rows,cols,batch,count,dtype,calls_per_{}\n",
                                 passes_per_second ? "second" : "pass");
  for (const auto& [name, shape, dtype, count, calls_per_pass] : layers) {
    const double calls = calls_per_pass * passes_per_second.value_or(1);
    if (calls < min_calls_per_second || calls > max_calls_per_second) {
      throw InputError(fmt::format("{} would have {:g} calls a second; the limits are {:g} to {:g}",
                                   excerpt(name), calls, min_calls_per_second,
                                   max_calls_per_second));
    }
    text += fmt::format("{},{},{},{},{},{},{:.12g}\n", name_cell(name), shape.rows(), shape.cols(),
                        shape.batch(), count, dtype, calls);
  }
  return text;
}

std::vector<std::string> model_notes(const ModelLayers& model) {
  constexpr std::size_t most_groups = 20;
  double all_bytes = model.layer_bytes;
  for (const LeftOut& group : model.left_out) all_bytes += group.bytes;
  std::ptrdiff_t layers = 0;
  for (const ModelLayer& layer : model.layers) layers += layer.count;
  std::vector<std::string> notes;
  if (layers > 0) notes.push_back(counted(layers, "layer"));
  if (layers > 0 && model.layer_bytes > 0) {
    const bool small = all_bytes < 1 << 20;
    notes.back() += fmt::format(", with {} of the {:.1f} {} of weights",
                                share_text(model.layer_bytes, all_bytes),
                                all_bytes / (small ? 1 << 10 : 1 << 20), small ? "KiB" : "MiB");
  }
  std::map<std::string, std::ptrdiff_t> unmeasured;
  for (const ModelLayer& layer : model.layers) {
    if (std::ranges::count(weight_formats(), layer.dtype, &WeightFormat::name) == 0)
      unmeasured[layer.dtype] += layer.count;
  }
  for (const auto& [dtype, count] : unmeasured) {
    notes.push_back(fmt::format("{} weights are not measured: {}", dtype, counted(count, "layer")));
  }
  std::vector<LeftOut> groups = model.left_out;
  std::ranges::stable_sort(groups, std::greater(), &LeftOut::bytes);
  for (std::size_t i = 0; i < std::min(groups.size(), most_groups); ++i) {
    notes.push_back("left out: " + omission_text(groups[i]));
    if (groups[i].bytes > 0) {
      notes.back() += fmt::format(" ({} of the weights)", share_text(groups[i].bytes, all_bytes));
    }
  }
  if (groups.size() > most_groups) {
    notes.push_back(fmt::format("left out: {} more kinds of node", groups.size() - most_groups));
  }
  if (!model.assumed_sizes.empty()) {
    notes.push_back(fmt::format("sizes taken as 1, which `breakeven layers --dim NAME=N` sets: {}",
                                graph::some_names(model.assumed_sizes)));
  }
  if (!model.unsized_layers.empty()) {
    notes.push_back(fmt::format("the positions of {} are not known, and were taken as 1: {}",
                                counted(std::ssize(model.unsized_layers), "row"),
                                graph::some_names(model.unsized_layers)));
  }
  return notes;
}

}  // namespace breakeven
