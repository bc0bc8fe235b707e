// Handing figures to the matplotlib script.
#pragma once

#include <filesystem>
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

/// Writes <name>.png, and on request <name>.svg, for each figure. The script is share/breakeven/
/// plot.py beside the program's own folder, so that an installation can be moved.
Drawn draw_figures(const std::vector<Figure>& figures, const std::filesystem::path& folder,
                   bool svg);

}  // namespace breakeven
