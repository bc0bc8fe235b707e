// The answer for two versions over a size: for a terminal, as JSON, and as a report with its plot.
#pragma once

#include <filesystem>
#include <string>

#include "model/advise/size_answer.h"
#include "report/report.h"

namespace breakeven {

std::string size_answer_json(const SizeAnswer& answer);

/// For a terminal.
std::string size_answer_text(const SizeAnswer& answer);

/// Writes the report and its plot into `folder`, creating it.
WrittenReport write_size_report(const SizeAnswer& answer, const std::filesystem::path& folder,
                                const ReportOptions& options = {});

}  // namespace breakeven
