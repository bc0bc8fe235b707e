#include "workloads/onnx/model_layers.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <unordered_set>

#include "breakeven/error.h"
#include "support/input/text.h"
#include "workloads/files/csv_workload.h"
#include "workloads/onnx/outline.h"
#include "workloads/onnx/walk.h"

namespace breakeven {
namespace {

using graph::Product;
using graph::Tensor;
using TensorSet = std::unordered_set<const Tensor*>;

// Calls `enter` once for each tensor that is not yet in `seen`, and goes on to the tensors that it
// was made from where that returns true.
template <typename Enter>
void trace_back(std::vector<const Tensor*> pending, TensorSet& seen, Enter enter) {
  while (!pending.empty()) {
    const Tensor* tensor = pending.back();
    pending.pop_back();
    if (tensor == nullptr || !seen.insert(tensor).second || !enter(*tensor)) continue;
    pending.insert(pending.end(), tensor->from.begin(), tensor->from.end());
  }
}

// Each stored tensor counts for the first that claims it.
double claim_bytes(std::vector<const Tensor*> used, TensorSet& claimed) {
  double bytes = 0;
  trace_back(std::move(used), claimed, [&](const Tensor& tensor) {
    bytes += tensor.stored_bytes;
    // An index may come from the shape of weights, but not from their values.
    return tensor.constant && !tensor.type.is_index;
  });
  return bytes;
}

void share_out_weights(const graph::Pass& pass, const graph::Tensors& tensors, ModelLayers& model) {
  TensorSet claimed;
  for (const Product& product : pass.products) {
    model.layer_bytes += claim_bytes({product.weights}, claimed);
  }
  std::map<std::pair<Omission, std::string>, LeftOut> groups;
  for (const auto& [kind, written_op, inputs] : pass.skipped) {
    const std::string op = kind == Omission::unread_operator ? written_op : "";
    LeftOut& group = groups.try_emplace({kind, op}, LeftOut{kind, op}).first->second;
    ++group.nodes;
    group.bytes += claim_bytes(inputs, claimed);
  }
  for (auto& [key, group] : groups) model.left_out.push_back(std::move(group));
  LeftOut rest{Omission::other_weights};
  for (const Tensor& tensor : tensors) {
    if (!claimed.contains(&tensor)) rest.bytes += tensor.stored_bytes;
  }
  if (rest.bytes > 0) model.left_out.push_back(rest);
}

std::vector<std::string> assumed_sizes(const graph::Pass& pass, const graph::Tensors& tensors) {
  std::vector<const Tensor*> inputs = pass.trips;
  for (const Product& product : pass.products) inputs.push_back(product.input);
  TensorSet reached;
  trace_back(std::move(inputs), reached, [](const Tensor&) { return true; });
  std::vector<std::string> names;
  std::set<std::string_view> listed;
  for (const Tensor& tensor : tensors) {
    if (!reached.contains(&tensor)) continue;
    for (const std::string& name : tensor.assumed_sizes) {
      if (listed.insert(name).second) names.push_back(name);
    }
  }
  return names;
}

// Products with the same weights are one layer that is called more often: as two, they would take
// twice the room in the caches.
std::vector<Product> merged(const std::vector<Product>& products) {
  std::vector<Product> distinct;
  std::map<std::tuple<const Tensor*, std::string_view, double, double, std::optional<double>>,
           std::size_t>
      places;
  for (Product product : products) {
    if (product.rows == 0 || product.cols == 0 || product.count == 0) continue;
    // No positions are left where a window is longer than an input of assumed length.
    if (product.batch == 0) product.batch.reset();
    product.calls = std::max(1.0, product.calls);
    const auto [place, is_new] =
        places.try_emplace({&product.weights->original(), product.weights->type.name, product.rows,
                            product.cols, product.batch.value_or(0)},
                           distinct.size());
    if (is_new) {
      distinct.push_back(std::move(product));
    } else {
      distinct[place->second].calls += product.calls;
    }
  }
  return distinct;
}

ModelLayer layer_of(const Product& product) try {
  using graph::clamped_integer;
  if (product.calls > Shape::max_dimension) {
    throw InputError(fmt::format("its calls are over the limit of {}", Shape::max_dimension));
  }
  return {.name = product.name,
          .shape = Shape::dense(clamped_integer(product.rows), clamped_integer(product.cols))
                       .with_batch(clamped_integer(product.batch.value_or(1))),
          .dtype = std::string(product.weights->type.name),
          .count = static_cast<int>(product.count),
          .calls_per_pass = static_cast<int>(product.calls)};
} catch (const InputError& error) {
  throw InputError(fmt::format("the node {}: {}", excerpt(product.name), error.what()));
}

}  // namespace

ModelLayers read_model_layers(std::string_view bytes, const ModelSizes& sizes) {
  graph::Tensors tensors;
  const graph::Pass pass = graph::walk_model(graph::parse_outline(bytes), sizes, tensors);
  ModelLayers model{.assumed_sizes = assumed_sizes(pass, tensors)};
  share_out_weights(pass, tensors, model);
  double count = 0;
  for (const Product& product : merged(pass.products)) {
    count += product.count;
    if (count > max_workload_rows) {
      throw InputError(fmt::format("the model is over the limit of {},{:03} layers",
                                   max_workload_rows / 1000, max_workload_rows % 1000));
    }
    model.layers.push_back(layer_of(product));
    if (!product.batch) model.unsized_layers.push_back(product.name);
  }
  return model;
}

}  // namespace breakeven
