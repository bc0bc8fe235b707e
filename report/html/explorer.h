// The answers that a page's controls choose from, as JSON for explorer.js.
#pragma once

#include <string>

#include "model/advise/size_answer.h"
#include "report/report.h"

namespace breakeven {

/// For the report's own workload, the built-in ones and one matrix. `has_profile` says that
/// profile.json holds this very profile.
std::string profile_explorer(const Overview& overview, const ReportOptions& options,
                             bool has_profile);

/// For each size that was measured. `device` is what the offload is called.
std::string size_explorer(const SizeAnswer& answer, const std::string& device,
                          const ReportOptions& options);

}  // namespace breakeven
