// What --workload names.
#pragma once

#include <string>

#include "breakeven/workload.h"

namespace breakeven {

/// A built-in workload, a CSV file or an ONNX model, whose warnings go to standard error. It is in
/// breakeven::workloads, and may start a child process. Throws InputError.
/// A `period_us` of 0 leaves it its own period.
Workload load_workload(const std::string& name_or_file, double period_us = 0);

inline constexpr const char* period_help =
    "How long one round trip to the device may serve, such as 10ms (default: the workload's own, "
    "or the interval of its fastest layer)";

}  // namespace breakeven
