// A model's layers as a workload file, and what a user must know of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "workloads/onnx/model_layers.h"

namespace breakeven {

/// What `parse_workload` reads back, where it measures the types. Throws InputError where a layer's
/// rate would be past its limits.
std::string layers_csv(const std::vector<ModelLayer>& layers,
                       std::optional<double> passes_per_second = {});

/// Lines that say what was taken, left out and assumed.
std::vector<std::string> model_notes(const ModelLayers& model);

}  // namespace breakeven
