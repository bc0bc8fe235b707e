// What --workload names.
#pragma once

#include <string>

#include "breakeven/workload.h"

namespace breakeven {

/// "lpcnet", or the name of a CSV file, whose warnings go to standard error. Throws InputError.
Workload load_workload(const std::string& name_or_file);

}  // namespace breakeven
