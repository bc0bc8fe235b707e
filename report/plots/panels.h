// Each plot of one run that has an overview.
#pragma once

#include <string>
#include <vector>

#include "report/plots/figure.h"
#include "report/report.h"

namespace breakeven {

struct Plot {
  /// What it shows, as a sentence.
  std::string finding;
  /// None where the run has no data for it.
  std::vector<Panel> panels;
};

// layer_panels.cpp
Plot layers_plot(const ReportedRun& run);
Plot breakdown_plot(const ReportedRun& run);

// size_panels.cpp
Plot size_plot(const ReportedRun& run);
Plot winner_plot(const ReportedRun& run);

// probe_panels.cpp
Plot transfer_plot(const ReportedRun& run);
Plot streams_plot(const ReportedRun& run);
Plot validation_plot(const ReportedRun& run);

}  // namespace breakeven
