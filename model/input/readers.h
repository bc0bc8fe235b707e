// What the readers offer to the rest of the project.
#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/results.h"
#include "breakeven/workload.h"

namespace breakeven {

inline constexpr std::int64_t max_file_bytes = std::int64_t{256} << 20;
inline constexpr int max_json_depth = 64;
inline constexpr int max_workload_rows = 100000;

/// A file's bytes. Throws InputError where it cannot be read or is over `max_file_bytes`.
std::string read_file(const std::filesystem::path& file);

// Each parser takes a file's bytes in any encoding that people save (a BOM, UTF-16, CRLF), and
// throws InputError with a message that starts with `source`, the file's name.

/// One whole JSON value, at most `max_json_depth` deep.
nlohmann::json parse_json(std::string_view bytes, const std::string& source);
Results parse_results(std::string_view bytes, const std::string& source);
Workload parse_workload(std::string_view bytes, const std::string& source,
                        std::vector<std::string>* warnings = nullptr);

/// "lpcnet", or the name of a CSV file, whose warnings go to standard error.
Workload load_workload(const std::string& name_or_file);

}  // namespace breakeven
