// Reading results that are already in memory.
#pragma once

#include <string>
#include <string_view>

#include "breakeven/results.h"

namespace breakeven {

/// As `read_results`, for a file's bytes. Its messages start with `source`, the file's name.
Results parse_results(std::string_view bytes, const std::string& source);

}  // namespace breakeven
