// The answer of `breakeven time-kernel`: for a terminal, as JSON, and as a report with its plot.
#pragma once

#include <filesystem>
#include <string>

#include "model/advise/kernel_advice.h"
#include "report/report.h"

namespace breakeven {

std::string kernel_json(const KernelAdvice& advice);

/// For a terminal.
std::string kernel_text(const KernelAdvice& advice);

/// Writes report.md and its plot into `folder`, creating it.
WrittenReport write_kernel_report(const KernelAdvice& advice, const std::filesystem::path& folder,
                                  bool svg = false);

}  // namespace breakeven
