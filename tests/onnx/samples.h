// A small model of each kind, with its layers worked out from the operators' definitions.
#pragma once

#include "tests/onnx/builder.h"
#include "workloads/onnx/model_layers.h"

namespace breakeven::test {

struct Sample {
  std::string name;
  onnx::ModelProto model;
  /// As `layers_in` writes them.
  std::string layers;
  ModelSizes sizes;
};

std::vector<Sample> product_samples();
std::vector<Sample> graph_samples();

inline std::vector<Sample> all_samples() {
  std::vector<Sample> samples = product_samples();
  for (Sample& sample : graph_samples()) samples.push_back(std::move(sample));
  return samples;
}

/// "y 4x8 batch 3; z 2*4x4 int8 @5", for two layers of 4x4 in int8 that are called five times.
inline std::string layers_in(const ModelLayers& model) {
  std::string text;
  for (const auto& [name, shape, dtype, count, calls] : model.layers) {
    text += (text.empty() ? "" : "; ") + name + " ";
    text += (count > 1 ? std::to_string(count) + "*" : "") + shape.text();
    if (dtype != "float32") text += " " + dtype;
    if (calls > 1) text += " @" + std::to_string(calls);
  }
  return text;
}

}  // namespace breakeven::test
