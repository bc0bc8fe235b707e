// The answer of `breakeven time-kernel`: for a terminal, as JSON, and as a report with its plot.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "model/advise/kernel_advice.h"
#include "report/report.h"

namespace breakeven {

struct KernelRun {
  Machine machine;
  KernelAdvice advice;
  /// The compiler of the CPU function, and its flags.
  std::string cpu_build;
  /// The arrays that were both uploaded and downloaded.
  std::vector<std::string> both_ways;
  /// Why the sizes end early; empty where the function and the kernel never failed.
  std::string failure;
  /// The end of the range that was asked for.
  std::int64_t last_asked_n = 0;
};

std::string kernel_text(const KernelRun& run);
std::string kernel_json(const KernelRun& run);

/// Writes report.md and its plot into a folder that exists.
WrittenReport write_kernel_report(const KernelRun& run, const std::filesystem::path& folder);

}  // namespace breakeven
