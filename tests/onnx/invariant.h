// What must hold for any bytes that are given as a model.
#pragma once

#include "breakeven/error.h"
#include "workloads/files/csv_workload.h"
#include "workloads/onnx/layers_text.h"

namespace breakeven::test {

/// Whether the layers' workload file gives the same layers again, once their type is one that is
/// measured.
inline bool reads_back(std::vector<ModelLayer> layers) {
  for (ModelLayer& layer : layers) layer.dtype = "float32";
  const std::vector<Step> read = parse_workload(layers_csv(layers), "layers").steps;
  auto next = read.begin();
  for (const ModelLayer& layer : layers) {
    for (int copy = 0; copy < layer.count; ++copy, ++next) {
      if (next == read.end() || next->shape != layer.shape) return false;
      if (next->calls != layer.calls_per_pass) return false;
    }
  }
  return next == read.end();
}

inline bool model_is_refused_or_valid(std::string_view bytes) {
  ModelLayers model;
  try {
    model = read_model_layers(bytes);
  } catch (const InputError&) {
    return true;
  }
  for (const std::string& note : model_notes(model)) {
    if (note.find('\n') != std::string::npos) return false;
  }
  return model.layers.empty() || reads_back(model.layers);
}

}  // namespace breakeven::test
