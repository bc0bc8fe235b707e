// A whole workload as one line of text, with its names and what its reader assumed.
#pragma once

#include <string>
#include <string_view>

#include "breakeven/workload.h"

namespace breakeven {

/// Under this, a results file's context has the record of what the run was made for.
inline constexpr const char* run_workload_key = "run_workload";

std::string workload_record(const Workload& workload);

/// Throws InputError with a message that starts with `source`.
Workload parse_workload_record(std::string_view text, const std::string& source);

}  // namespace breakeven
