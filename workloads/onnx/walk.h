// One pass through a model's graph, its subgraphs and its functions.
#pragma once

#include "workloads/onnx/model_layers.h"
#include "workloads/onnx/steps.h"

namespace breakeven::graph {

/// Where a size comes from.
enum class Origin { input, data, bounded_data };

struct SymbolicSizes {
  struct Source {
    Origin origin;
    /// "the input 'x'".
    std::string text;
    /// What stands in for a size that was not given, so that the walk can find the further ones.
    std::int64_t stand_in = 256;
  };

  /// The given value, or else a stand-in, which `tensor` then notes.
  std::int64_t value(const std::string& name, const Source& source, Tensor& tensor);

  /// Fills what inference left open in `tensor.dims` from what the file declares, if anything. A
  /// size that has no name there is called "<name>:<axis>".
  void complete(Tensor& tensor, const std::string& name, const onnx::TypeProto* declared,
                const Source& source);

  ModelSizes given;
  std::map<std::string, Source> sources;
  /// In the order in which they appear.
  std::vector<std::string> names;
  /// Those that were not given and count the streams.
  std::vector<std::string> batches;
};

/// It points into itself, and is never copied.
struct Pass {
  SymbolicSizes sizes;
  Tensors tensors;
  std::deque<NodeStep> all_steps;
  /// Those that run, in the graph's order. The first uploads the inputs.
  std::vector<NodeStep*> steps;
  std::vector<const Tensor*> inputs;
  std::vector<const Tensor*> outputs;
  /// The If nodes whose branch depends on the data.
  std::vector<std::string> open_branches;
};

/// Throws InputError.
void walk_model(const onnx::ModelProto& model, Pass& pass);

}  // namespace breakeven::graph
