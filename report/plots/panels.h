// The panels of each plot for one run. A function gives none where the run has no data for it.
#pragma once

#include <string>
#include <vector>

#include "model/advise/explain.h"
#include "report/findings.h"
#include "report/plots/figure.h"

namespace breakeven {

// layer_panels.cpp
std::vector<Panel> lpcnet_panels(const Findings& findings);
std::vector<Panel> workload_panels(const Findings& findings);
std::vector<Panel> breakdown_panels(const Findings& findings);

// size_panels.cpp
std::vector<Panel> size_panels(const Findings& findings);
std::vector<Panel> winner_panels(const Findings& findings);

// probe_panels.cpp
std::vector<Panel> transfer_panels(const Findings& findings);
std::vector<Panel> stream_panels(const Findings& findings);
std::vector<Panel> validation_panels(const Findings& findings);

/// The layers that take the most CPU time a second, at most `count`, in the workload's order.
std::vector<const LayerAdvice*> heaviest_layers(const WorkloadAdvice& advice, std::size_t count);

/// The best offload with a launch, split into its parts.
struct SplitCall {
  std::string call;
  PathTime offload;
  PathTime cpu;
  Breakdown parts;
};

Shape largest_lpcnet_shape();

/// LPCNet's shapes, then for contrast, where they are within the measured range: a batch, a large
/// matrix, and weights that are sent in each call.
std::vector<SplitCall> split_calls(const Findings& findings);

}  // namespace breakeven
