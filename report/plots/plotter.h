// Handing figures to the matplotlib script.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "report/plots/figure.h"

namespace breakeven {

struct Drawn {
  enum class Outcome { done, no_matplotlib, failed };
  Outcome outcome = Outcome::done;
  /// What went wrong, or what to install.
  std::string message;
};

/// Creates `folder`, and replaces its report.md and plots: <name>.png, and on request <name>.svg,
/// for each figure. `text` gives the report for each outcome. Throws InputError, before it writes,
/// where a user's file is in the way.
Drawn write_with_plots(const std::filesystem::path& folder, const std::vector<Figure>& figures,
                       bool svg, const std::function<std::string(const Drawn&)>& text);

}  // namespace breakeven
