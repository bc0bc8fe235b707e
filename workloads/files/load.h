// What --workload names.
#pragma once

#include <string>

#include "breakeven/workload.h"

namespace breakeven {

/// A built-in workload, a CSV file or an ONNX model, whose warnings go to standard error. It is in
/// breakeven::workloads, and may start a child process. Throws InputError.
Workload load_workload(const std::string& name_or_file);

}  // namespace breakeven
