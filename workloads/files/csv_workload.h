// A user's layers as a CSV file.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/workload.h"

namespace breakeven {

inline constexpr int max_workload_rows = 100000;

/// A `period_us` above 0 replaces the file's own. Throws InputError with a message that starts with
/// `source`, the file's name.
Workload parse_workload(std::string_view bytes, const std::string& source,
                        std::vector<std::string>* warnings = nullptr, double period_us = 0);

/// What `parse_workload` reads back, for one pass or at a rate. Throws InputError where a layer's
/// rate would be past its limits.
std::string layers_csv(const Workload& pass, std::optional<double> passes_per_second = {});

}  // namespace breakeven
