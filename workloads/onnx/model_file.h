// A model file on disk, turned into a workload.
#pragma once

#include <string>

#include "workloads/onnx/model_layers.h"

namespace breakeven {

/// Whether its name or its first bytes are those of a model, in ONNX or in another known format.
bool is_model_file(const std::string& file);

/// ONNX's library trusts its input, so it runs in a child process, and the caller must have one
/// thread. Throws InputError.
WorkloadSweep load_model(const std::string& file, const ModelOptions& options = {});

}  // namespace breakeven
