// report.md and its plots, for one run or for several side by side.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "breakeven/profile.h"
#include "breakeven/results.h"
#include "breakeven/workload.h"
#include "model/fit/validate.h"

namespace breakeven {

/// More would not be legible side by side.
inline constexpr std::size_t max_compared_runs = 12;

/// What was measured and fitted on one machine and device.
struct FittedRun {
  Results results;
  Profile profile;
  /// Empty where there are too few shapes to hold any out.
  std::optional<Validation> validation;
};

struct ReportOptions {
  /// LPCNet's layers are always shown; any other workload gets the verdict and a section too.
  Workload workload = lpcnet_workload();
  /// Writes each plot as SVG as well as PNG.
  bool svg = false;
};

struct WrittenReport {
  std::filesystem::path file;
  /// The report's opening, as lines of plain text.
  std::string verdict;
  /// Why there are no plots, for standard error; empty where they were drawn.
  std::string warning;
  /// Drawing them went wrong. A missing matplotlib is not a failure.
  bool plots_failed = false;
};

/// Writes report.md and its plots into `folder`, creating it. Several runs are compared side by
/// side. Each file is replaced atomically, and the text is written even where plots cannot be.
WrittenReport write_report(const std::vector<FittedRun>& runs, const std::filesystem::path& folder,
                           const ReportOptions& options = {});

}  // namespace breakeven
