#include "workloads/built_in.h"

#include <fmt/format.h>

#include "cases/workload.h"

namespace breakeven {
namespace {

Shape int8_shape(int rows, int cols, double density = 1) {
  return (density < 1 ? Shape::sparse(rows, cols, density) : Shape::dense(rows, cols))
      .with_format(weight_format("int8"));
}

// States and histories stay on the device, so a frame of 10 ms uploads only its features. The last
// layer gives `results` floats in each call.
Workload speech_network(const char* name, int features, int results, std::vector<Step> steps) {
  steps.front().upload_bytes = 1.0 * features * sizeof(float);
  steps.back().download_bytes = 1.0 * results * sizeof(float);
  return {.name = name,
          .steps = std::move(steps),
          .period_us = 10000,
          .assumed = {"Its shapes come from the training and export code, and any densities are "
                      "training targets."}};
}

// Opus's vocoder: a conditioning network for each frame of 10 ms, and the rest for each quarter.
Workload fargan_workload(const char* name) {
  return speech_network(name, 20, 40,
                        {{"cond dense1", Shape::dense(64, 32)},
                         {"cond conv1", int8_shape(128, 192)},
                         {"cond dense2", int8_shape(320, 128)},
                         {"cond gain", Shape::dense(1, 80), 4},
                         {"fwc0 conv", int8_shape(192, 328), 4},
                         {"fwc0 glu", int8_shape(192, 192), 4},
                         {"pitch gain", Shape::dense(4, 192), 4},
                         {"gru1 input", int8_shape(480, 272), 4},
                         {"gru1 recurrent", int8_shape(480, 160), 4},
                         {"gru1 glu", int8_shape(160, 160), 4},
                         {"gru2 input", int8_shape(384, 240), 4},
                         {"gru2 recurrent", int8_shape(384, 128), 4},
                         {"gru2 glu", int8_shape(128, 128), 4},
                         {"gru3 input", int8_shape(384, 208), 4},
                         {"gru3 recurrent", int8_shape(384, 128), 4},
                         {"gru3 glu", int8_shape(128, 128), 4},
                         {"skip dense", int8_shape(128, 688), 4},
                         {"skip glu", int8_shape(128, 128), 4},
                         {"output", int8_shape(40, 128), 4}});
}

// It gives 32 gains and the voice activity. Only the "little" model is trained to be sparse.
Workload rnnoise_workload(const char* name, double density) {
  return speech_network(name, 65, 33,
                        {{"conv1", Shape::dense(128, 195)},
                         {"conv2", int8_shape(384, 384)},
                         {"gru1 input", int8_shape(1152, 384, density)},
                         {"gru1 recurrent", int8_shape(1152, 384, density)},
                         {"gru2 input", int8_shape(1152, 384, density)},
                         {"gru2 recurrent", int8_shape(1152, 384, density)},
                         {"gru3 input", int8_shape(1152, 384, density)},
                         {"gru3 recurrent", int8_shape(1152, 384, density)},
                         {"gains", Shape::dense(32, 1536)},
                         {"voice activity", Shape::dense(1, 1536)}});
}

// xiph's LPCNet. Its output is a tree, of which a sample takes 16 dot products. The host
// sends the filter's 16 coefficients with the features.
Workload lpcnet_int8_workload() {
  return speech_network("lpcnet_int8", 20 + 16, 1,
                        {{"conv1", Shape::dense(128, 252)},
                         {"conv2", Shape::dense(128, 384)},
                         {"dense1", Shape::dense(128, 128)},
                         {"dense2", Shape::dense(128, 128)},
                         {"gru_a condition", Shape::dense(1152, 128)},
                         {"gru_b condition", Shape::dense(48, 128)},
                         {"gru_a recurrent", int8_shape(1152, 384, 0.1), 160},
                         {"gru_b input", int8_shape(48, 384), 160},
                         {"gru_b recurrent", int8_shape(48, 16), 160},
                         {"output tree", Shape::dense(16, 16), 160}});
}

struct NamedSize {
  const char* name;
  int rows;
  int cols;
};

// One token: an embedding goes up, and a score for each word of the vocabulary comes back.
Workload decoder(const char* model, int vocabulary, int blocks,
                 std::initializer_list<NamedSize> block) {
  Workload workload{.name = model};
  for (int i = 0; i < blocks; ++i) {
    for (const NamedSize& size : block) {
      workload.steps.push_back(
          {fmt::format("block{} {}", i, size.name), Shape::dense(size.rows, size.cols)});
    }
  }
  workload.steps.push_back({"output", Shape::dense(vocabulary, block.begin()->cols)});
  return with_transfers(std::move(workload));
}

}  // namespace

const std::vector<Workload>& quantised_workloads() {
  static const std::vector<Workload> all = {fargan_workload("fargan"),
                                            rnnoise_workload("rnnoise", 1), lpcnet_int8_workload(),
                                            rnnoise_workload("rnnoise_little", 0.33)};
  return all;
}

const std::vector<Workload>& reference_networks() {
  static const std::vector<Workload> all = {
      with_format(fargan_workload("fargan_float32"), float32_format()),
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
