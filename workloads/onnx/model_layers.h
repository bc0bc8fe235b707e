// An ONNX model as a workload, from its bytes or its file.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "cases/workload.h"

namespace breakeven {

/// The most that protobuf can write. A larger model keeps its weights in other files.
inline constexpr std::int64_t max_model_bytes = std::int64_t{2} << 30;
/// These two count a function once for each call, and no large tensor.
inline constexpr std::int64_t max_graph_bytes = std::int64_t{64} << 20;
inline constexpr int max_graph_nodes = 200000;
inline constexpr int max_graph_depth = 32;

/// Values of a model's symbolic sizes, by name.
using ModelSizes = std::map<std::string, std::int64_t>;

struct ModelOptions {
  ModelSizes sizes;
  /// The type of all weights, whatever the file says. Null keeps the file's.
  const WeightFormat* dtype = nullptr;
  /// Whether one open size may be swept. Otherwise it is asked for.
  bool may_sweep = false;
};

/// Reads a serialised model, without touching its weights. Throws InputError, with a message that
/// the caller starts with the file's name; also to ask for a size, and where too much is unknown.
WorkloadSweep read_model(std::string_view bytes, const ModelOptions& options = {});

/// Whether its name or its first bytes are those of a model, in ONNX or in another known format.
bool is_model_file(const std::string& file);

/// ONNX's library trusts its input, so it runs in a child process, and the caller must have one
/// thread. Throws InputError.
WorkloadSweep load_model(const std::string& file, const ModelOptions& options = {});

}  // namespace breakeven
