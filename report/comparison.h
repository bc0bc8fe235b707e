// Several runs side by side.
#pragma once

#include <vector>

#include "report/page.h"
#include "report/report.h"

namespace breakeven {

/// How each path's time changed from the first run to each other.
void write_changes(const std::vector<ReportedRun>& runs, Page& page);

/// A column for each run.
void write_comparison_table(const std::vector<ReportedRun>& runs, Page& page);

}  // namespace breakeven
