// What --workload names.
#pragma once

#include <string>

#include "workloads/onnx/model_layers.h"

namespace breakeven {

/// A built-in workload, a CSV file, whose warnings go to standard error, or an ONNX model. It is in
/// breakeven::workloads, and may start a child process. A `period_us` of 0 leaves it its own
/// period. Throws InputError.
WorkloadSweep load_sweep(const std::string& name_or_file, double period_us,
                         const ModelOptions& options);
/// The same where `options` allow no sweep.
inline Workload load_workload(const std::string& name_or_file, double period_us = 0,
                              const ModelOptions& options = {}) {
  return load_sweep(name_or_file, period_us, options).by_size.at(0);
}

/// From "sequence_length=128". Throws InputError.
void add_model_size(const std::string& text, ModelSizes& sizes);
inline constexpr const char* dim_help =
    "The value of a size that an ONNX model leaves open; repeat it for others";

inline constexpr const char* period_help =
    "How long one round trip to the device may serve, such as 10ms (default: the workload's own, "
    "or the interval of its fastest layer)";

}  // namespace breakeven
