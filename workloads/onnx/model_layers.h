// The matrix products of an ONNX model, and what else it holds.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/shape.h"

namespace breakeven {

/// The most that protobuf can write. A larger model keeps its weights in other files.
inline constexpr std::int64_t max_model_bytes = std::int64_t{2} << 30;
/// These two count a function once for each call, and no large tensor.
inline constexpr std::int64_t max_graph_bytes = std::int64_t{64} << 20;
inline constexpr int max_graph_nodes = 200000;
inline constexpr int max_graph_depth = 32;

/// Values of a model's symbolic sizes, by name.
using ModelSizes = std::map<std::string, std::int64_t>;

struct ModelLayer {
  std::string name;
  Shape shape;
  /// The weights' type as numpy names it, whether or not it is measured.
  std::string dtype;
  /// Layers of this shape with weights of their own, such as a convolution's groups.
  int count = 1;
  int calls_per_pass = 1;
};

enum class Omission { lookup, attention, depthwise, other_branch, unread_operator, other_weights };

struct LeftOut {
  Omission kind;
  /// For `unread_operator`.
  std::string op;
  int nodes = 0;
  /// Of weights that no layer uses.
  double bytes = 0;
};

struct ModelLayers {
  /// In the graph's order. It may be empty.
  std::vector<ModelLayer> layers;
  /// With the bytes of `left_out`, these are all of the model's weights.
  double layer_bytes = 0;
  std::vector<LeftOut> left_out;
  /// The sizes that were not given, and on which a layer's input may depend. Each counted as 1.
  std::vector<std::string> assumed_sizes;
  /// The layers whose input has no known shape, and so counts as one position.
  std::vector<std::string> unsized_layers;
};

/// Reads a serialised model, without touching its weights. Throws InputError, with a message that
/// the caller starts with the file's name.
ModelLayers read_model_layers(std::string_view bytes, const ModelSizes& sizes = {});

}  // namespace breakeven
