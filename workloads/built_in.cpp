#include "workloads/built_in.h"

#include <fmt/format.h>

#include "cases/workload.h"

namespace breakeven {
namespace {

struct NamedSize {
  const char* name;
  int rows;
  int cols;
  const char* format = "float32";
  double density = 1;

  [[nodiscard]] Shape shape() const {
    return (density < 1 ? Shape::sparse(rows, cols, density) : Shape::dense(rows, cols))
        .with_format(weight_format(format));
  }
};

struct LayersOfFrame {
  double calls;
  std::vector<NamedSize> sizes;
};

// States and histories stay on the device, so a frame of 10 ms uploads only its features. The last
// layer gives `results` floats in each call.
Workload speech_network(const char* name, int features, int results,
                        const std::vector<LayersOfFrame>& parts) {
  Workload workload{.name = name,
                    .period_us = 10000,
                    .assumed = {"Its shapes come from the training and export code, and any "
                                "densities are training targets."}};
  for (const auto& [calls, sizes] : parts) {
    for (const NamedSize& size : sizes) workload.steps.push_back({size.name, size.shape(), calls});
  }
  workload.steps.front().upload_bytes = 1.0 * features * sizeof(float);
  workload.steps.back().download_bytes = 1.0 * results * sizeof(float);
  return workload;
}

// Opus's vocoder: a conditioning network for each frame of 10 ms, and the rest for each quarter.
Workload fargan_workload() {
  return speech_network("fargan", 20, 40,
                        {{1,
                          {{"cond dense1", 64, 32},
                           {"cond conv1", 128, 192, "int8"},
                           {"cond dense2", 320, 128, "int8"}}},
                         {4,
                          {{"cond gain", 1, 80},
                           {"fwc0 conv", 192, 328, "int8"},
                           {"fwc0 glu", 192, 192, "int8"},
                           {"pitch gain", 4, 192},
                           {"gru1 input", 480, 272, "int8"},
                           {"gru1 recurrent", 480, 160, "int8"},
                           {"gru1 glu", 160, 160, "int8"},
                           {"gru2 input", 384, 240, "int8"},
                           {"gru2 recurrent", 384, 128, "int8"},
                           {"gru2 glu", 128, 128, "int8"},
                           {"gru3 input", 384, 208, "int8"},
                           {"gru3 recurrent", 384, 128, "int8"},
                           {"gru3 glu", 128, 128, "int8"},
                           {"skip dense", 128, 688, "int8"},
                           {"skip glu", 128, 128, "int8"},
                           {"output", 40, 128, "int8"}}}});
}

// It gives 32 gains and the voice activity. Only the "little" model is trained to be sparse.
Workload rnnoise_workload(const char* name, double density) {
  return speech_network(name, 65, 33,
                        {{1,
                          {{"conv1", 128, 195},
                           {"conv2", 384, 384, "int8"},
                           {"gru1 input", 1152, 384, "int8", density},
                           {"gru1 recurrent", 1152, 384, "int8", density},
                           {"gru2 input", 1152, 384, "int8", density},
                           {"gru2 recurrent", 1152, 384, "int8", density},
                           {"gru3 input", 1152, 384, "int8", density},
                           {"gru3 recurrent", 1152, 384, "int8", density},
                           {"gains", 32, 1536},
                           {"voice activity", 1, 1536}}}});
}

// xiph's LPCNet. Its output is a tree, of which a sample takes 16 dot products. The host
// sends the filter's 16 coefficients with the features.
Workload lpcnet_int8_workload() {
  return speech_network("lpcnet_int8", 20 + 16, 1,
                        {{1,
                          {{"conv1", 128, 252},
                           {"conv2", 128, 384},
                           {"dense1", 128, 128},
                           {"dense2", 128, 128},
                           {"gru_a condition", 1152, 128},
                           {"gru_b condition", 48, 128}}},
                         {160,
                          {{"gru_a recurrent", 1152, 384, "int8", 0.1},
                           {"gru_b input", 48, 384, "int8"},
                           {"gru_b recurrent", 48, 16, "int8"},
                           {"output tree", 16, 16}}}});
}

Workload in_float32(Workload workload) {
  workload.name += "_float32";
  return with_format(std::move(workload), float32_format());
}

// One token: an embedding goes up, and a score for each word of the vocabulary comes back.
Workload decoder(const char* model, int vocabulary, int blocks,
                 std::initializer_list<NamedSize> block) {
  Workload workload{.name = model};
  for (int i = 0; i < blocks; ++i) {
    for (const NamedSize& size : block) {
      workload.steps.push_back({fmt::format("block{} {}", i, size.name), size.shape()});
    }
  }
  workload.steps.push_back({"output", Shape::dense(vocabulary, block.begin()->cols)});
  return with_transfers(std::move(workload));
}

}  // namespace

const std::vector<Workload>& quantised_workloads() {
  static const std::vector<Workload> all = {fargan_workload(), rnnoise_workload("rnnoise", 1),
                                            lpcnet_int8_workload(),
                                            rnnoise_workload("rnnoise_little", 0.33)};
  return all;
}

const std::vector<Workload>& reference_networks() {
  static const std::vector<Workload> all = {
      in_float32(fargan_workload()),
      // The decoder for one token, with the encoder's keys and values cached.
      decoder("whisper_tiny", 51865, 4,
              {{"query", 384, 384},
               {"key", 384, 384},
               {"value", 384, 384},
               {"out", 384, 384},
               {"cross query", 384, 384},
               {"cross out", 384, 384},
               {"up", 1536, 384},
               {"down", 384, 1536}}),
      decoder("distilgpt2", 50257, 6,
              {{"qkv", 2304, 768}, {"out", 768, 768}, {"up", 3072, 768}, {"down", 768, 3072}}),
      decoder("smollm2", 49152, 30,
              {{"query", 576, 576},
               {"key", 192, 576},
               {"value", 192, 576},
               {"out", 576, 576},
               {"gate", 1536, 576},
               {"up", 1536, 576},
               {"down", 576, 1536}})};
  return all;
}

}  // namespace breakeven
