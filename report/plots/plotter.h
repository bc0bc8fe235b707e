// Handing figures to the matplotlib script.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "report/page.h"
#include "report/plots/figure.h"

namespace breakeven {

struct WrittenReport {
  std::filesystem::path file;
  /// The report's opening, for a terminal.
  std::string summary;
  /// Drawing them went wrong. A missing matplotlib is not a failure.
  bool plots_failed = false;
};

/// Creates `folder`, and replaces its report.md, report.html and plots: <name>.png, and on request
/// <name>.svg, for each figure. `write` fills a page, and is told why it has no plots, if so;
/// that also goes to standard error.
/// Throws InputError, before it writes, where a user's file is in the way.
WrittenReport write_with_plots(const std::filesystem::path& folder,
                               const std::vector<Figure>& figures, bool svg,
                               const std::function<void(Page&, std::string_view)>& write);

}  // namespace breakeven
