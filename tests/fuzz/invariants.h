// What must hold for any bytes at all: a reader throws InputError, or gives what its header
// promises.
#pragma once

#include <algorithm>
#include <cmath>
#include <string_view>

#include "breakeven/error.h"
#include "model/io/results.h"
#include "support/files.h"
#include "workloads/files/csv_workload.h"

namespace breakeven::test {

inline bool is_positive(double value) { return std::isfinite(value) && value > 0; }

inline bool results_are_refused_or_valid(std::string_view bytes) try {
  const Results results = parse_results(bytes, "results");
  const Case* previous = nullptr;
  for (const Measurement& measurement : results.measurements) {
    const std::vector<double>& times = measurement.times_us;
    if (times.empty() || !std::all_of(times.begin(), times.end(), is_positive)) return false;
    if (previous != nullptr && *previous >= measurement.id) return false;
    for (const auto& counter : measurement.counters) {
      if (!std::isfinite(counter.second)) return false;
    }
    previous = &measurement.id;
  }
  return previous != nullptr && printable(results.machine.device) == results.machine.device;
} catch (const InputError& error) {
  return std::string_view(error.what()).starts_with("results: ");
}

inline bool workload_is_refused_or_valid(std::string_view bytes) try {
  std::vector<std::string> warnings;
  const std::vector<Step> layers = parse_workload(bytes, "workload", &warnings).steps;
  return !layers.empty() && std::all_of(layers.begin(), layers.end(), [](const Step& layer) {
    return is_positive(layer.calls) && !layer.name.empty() && printable(layer.name) == layer.name;
  });
} catch (const InputError& error) {
  return std::string_view(error.what()).starts_with("workload: ");
}

}  // namespace breakeven::test
