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

inline Workload workload_of(const onnx::ModelProto& model, const ModelSizes& sizes = {}) {
  return read_model(model.SerializeAsString(), {sizes}).by_size.at(0);
}

/// "y 4x8 batch 3; z 2*4x4 int8 @5", for two layers of 4x4 in int8 that are called five times. With
/// `all` it has every kind of step, and the kind in place of the name.
inline std::string layers_in(const Workload& model, bool all = false) {
  std::string text;
  for (auto step = model.steps.begin(); step != model.steps.end();) {
    const auto next = std::find_if(step, model.steps.end(),
                                   [&](const Step& other) { return other.name != step->name; });
    if (all ? step->op != Operator::transfer : step->is_matrix()) {
      text +=
          (text.empty() ? "" : "; ") + (all ? std::string(name_of(step->op)) : step->name) + " ";
      if (next - step > 1) text += std::to_string(next - step) + "*";
      text += step->shape.with_format(float32_format()).text();
      if (step->weight_bits > 0) {
        text += " int" + std::to_string(step->weight_bits);
      } else if (!step->shape.is_float32()) {
        text += " " + std::string(step->shape.format().name);
      }
      if (step->calls > 1) text += " @" + std::to_string(static_cast<int>(step->calls));
    }
    step = next;
  }
  return text;
}

}  // namespace breakeven::test
