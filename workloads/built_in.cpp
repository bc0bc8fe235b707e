#include "workloads/built_in.h"

#include <fmt/format.h>

namespace breakeven {
namespace {

struct NamedSize {
  const char* name;
  int rows;
  int cols;
};

// Opus's vocoder: a conditioning network for each frame of 10 ms, and the rest for each quarter.
Workload fargan_in_float32() {
  Workload workload{.name = "fargan_float32"};
  const auto add = [&](double rate, std::initializer_list<NamedSize> sizes) {
    for (const auto& [name, rows, cols] : sizes) {
      workload.layers.push_back({name, Shape::dense(rows, cols), rate});
    }
  };
  add(100, {{"cond dense1", 64, 32}, {"cond conv1", 128, 192}, {"cond dense2", 320, 128}});
  add(400, {{"cond gain", 1, 80},
            {"fwc0 conv", 192, 328},
            {"fwc0 glu", 192, 192},
            {"pitch gain", 4, 192},
            {"gru1 input", 480, 272},
            {"gru1 recurrent", 480, 160},
            {"gru1 glu", 160, 160},
            {"gru2 input", 384, 240},
            {"gru2 recurrent", 384, 128},
            {"gru2 glu", 128, 128},
            {"gru3 input", 384, 208},
            {"gru3 recurrent", 384, 128},
            {"gru3 glu", 128, 128},
            {"skip dense", 128, 688},
            {"skip glu", 128, 128},
            {"output", 40, 128}});
  return workload;
}

Workload transformer(const char* model, int blocks, std::initializer_list<NamedSize> block) {
  Workload workload{.name = model, .has_rates = false};
  for (int i = 0; i < blocks; ++i) {
    for (const auto& [name, rows, cols] : block) {
      workload.layers.push_back({fmt::format("block{} {}", i, name), Shape::dense(rows, cols)});
    }
  }
  return workload;
}

}  // namespace

const std::vector<Workload>& reference_networks() {
  static const std::vector<Workload> all = {
      fargan_in_float32(),
      // The decoder for one token, with the encoder's keys and values cached.
      transformer("whisper_tiny", 4,
                  {{"query", 384, 384},
                   {"key", 384, 384},
                   {"value", 384, 384},
                   {"out", 384, 384},
                   {"cross query", 384, 384},
                   {"cross out", 384, 384},
                   {"up", 1536, 384},
                   {"down", 384, 1536}}),
      transformer("distilgpt2", 6,
                  {{"qkv", 2304, 768}, {"out", 768, 768}, {"up", 3072, 768}, {"down", 768, 3072}}),
      transformer("smollm2", 30,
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
