// The matrix products that a program makes in one second of its work.
#pragma once

#include <string>
#include <vector>

#include "breakeven/shape.h"

namespace breakeven {

struct Layer {
  std::string name;
  Shape shape;
  double calls_per_second = 1;
  /// For a workload without rates: how often one pass calls it, as for the steps of a GRU.
  int calls_per_pass = 1;
};

struct Workload {
  std::string name;
  std::vector<Layer> layers;
  /// Whether the rates came from the user; without them real time has no meaning.
  bool has_rates = true;
  /// The built-in workload, whose whole frame can be measured too.
  bool is_lpcnet = false;
};

/// LPCNet's nine layers: seven distinct dense shapes and one sparse.
Workload lpcnet_workload();

}  // namespace breakeven
