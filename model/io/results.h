// Reading results that are already in memory.
#pragma once

#include <array>

#include "breakeven/results.h"

namespace breakeven {

/// The fields of `Machine`, by their keys in a results file's context and in a profile.
inline constexpr auto machine_texts =
    std::to_array<std::pair<const char*, std::string Machine::*>>({
        {"cpu", &Machine::cpu},
        {"instruction_set", &Machine::instruction_set},
        {"device", &Machine::device},
        {"device_type", &Machine::device_type},
        {"driver", &Machine::driver},
        {"breakeven_version", &Machine::breakeven_version},
    });
inline constexpr auto machine_limits =
    std::to_array<std::pair<const char*, std::int64_t Machine::*>>({
        {"allowed_cores", &Machine::cores},
        {"host_memory_bytes", &Machine::host_memory_bytes},
        {"device_memory_bytes", &Machine::device_memory_bytes},
        {"device_allocation_bytes", &Machine::device_allocation_bytes},
        {"device_local_bytes", &Machine::device_local_bytes},
    });

/// As `read_results`, for a file's bytes. Its messages start with `source`, the file's name.
Results parse_results(std::string_view bytes, const std::string& source);

/// Under this, a results file's context has the record of what the run was made for.
inline constexpr const char* run_workload_key = "run_workload";

std::string workload_record(const Workload& workload);

/// Throws InputError with a message that starts with `source`.
Workload parse_workload_record(std::string_view text, const std::string& source);

}  // namespace breakeven
