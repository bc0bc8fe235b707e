// A model file on disk, turned into a workload file.
#pragma once

#include <optional>
#include <string>

#include "workloads/onnx/model_layers.h"

namespace breakeven {

/// Whether its name or its first bytes are those of a model, in ONNX or in another known format.
bool is_model_file(const std::string& file);

/// The text of the workload file. What was left out and assumed goes to standard error. ONNX's
/// library trusts its input, so it runs in a child process, and the caller must have one thread.
/// Throws InputError, also for a model without layers.
std::string model_as_csv(const std::string& file, const ModelSizes& sizes = {},
                         std::optional<double> passes_per_second = {});

}  // namespace breakeven
