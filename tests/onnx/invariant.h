// What must hold for any bytes that are given as a model.
#pragma once

#include "breakeven/error.h"
#include "workloads/files/csv_workload.h"
#include "workloads/onnx/model_layers.h"

namespace breakeven::test {

/// Whether its workload file gives the same steps again, and the same sentences.
inline bool reads_back(const Workload& model) {
  const Workload read = parse_workload(layers_csv(model), "layers");
  return steps_text(read) == steps_text(model) && read.assumed.size() == model.assumed.size() &&
         read.left_out.size() == model.left_out.size();
}

inline bool model_is_refused_or_valid(std::string_view bytes) {
  WorkloadSweep sweep;
  try {
    sweep = read_model(bytes, {.may_sweep = true});
  } catch (const InputError&) {
    return true;
  }
  return reads_back(sweep.by_size.begin()->second);
}

}  // namespace breakeven::test
