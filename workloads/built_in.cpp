#include "workloads/built_in.h"

#include <fmt/format.h>

#include <algorithm>

#include "workloads/formats.h"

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

struct LayersAtRate {
  double calls_per_second;
  std::vector<NamedSize> sizes;
};

Workload in_real_time(const char* name, const std::vector<LayersAtRate>& parts) {
  Workload workload{.name = name};
  for (const auto& [rate, sizes] : parts) {
    for (const NamedSize& size : sizes) workload.layers.push_back({size.name, size.shape(), rate});
  }
  return workload;
}

// Opus's vocoder: a conditioning network for each frame of 10 ms, and the rest for each quarter.
Workload fargan_workload() {
  return in_real_time("fargan", {{100,
                                  {{"cond dense1", 64, 32},
                                   {"cond conv1", 128, 192, "int8"},
                                   {"cond dense2", 320, 128, "int8"}}},
                                 {400,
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

Workload rnnoise_workload() {
  return in_real_time("rnnoise", {{100,
                                   {{"conv1", 128, 195},
                                    {"conv2", 384, 384, "int8"},
                                    {"gru1 input", 1152, 384, "int8", 0.33},
                                    {"gru1 recurrent", 1152, 384, "int8", 0.33},
                                    {"gru2 input", 1152, 384, "int8", 0.33},
                                    {"gru2 recurrent", 1152, 384, "int8", 0.33},
                                    {"gru3 input", 1152, 384, "int8", 0.33},
                                    {"gru3 recurrent", 1152, 384, "int8", 0.33},
                                    {"gains", 32, 1536},
                                    {"voice activity", 1, 1536}}}});
}

// xiph's LPCNet. Its output is a tree, of which a sample takes 16 dot products.
Workload lpcnet_int8_workload() {
  return in_real_time("lpcnet_int8", {{100,
                                       {{"conv1", 128, 252},
                                        {"conv2", 128, 384},
                                        {"dense1", 128, 128},
                                        {"dense2", 128, 128},
                                        {"gru_a condition", 1152, 128},
                                        {"gru_b condition", 48, 128}}},
                                      {16000,
                                       {{"gru_a recurrent", 1152, 384, "int8", 0.1},
                                        {"gru_b input", 48, 384, "int8"},
                                        {"gru_b recurrent", 48, 16, "int8"},
                                        {"output tree", 16, 16}}}});
}

Workload in_float32(Workload workload) {
  workload.name += "_float32";
  return with_format(std::move(workload), float32_format());
}

Workload transformer(const char* model, int blocks, std::initializer_list<NamedSize> block) {
  Workload workload{.name = model, .has_rates = false};
  for (int i = 0; i < blocks; ++i) {
    for (const NamedSize& size : block) {
      workload.layers.push_back({fmt::format("block{} {}", i, size.name), size.shape()});
    }
  }
  return workload;
}

}  // namespace

const std::vector<Workload>& quantised_workloads() {
  static const std::vector<Workload> all = {fargan_workload(), rnnoise_workload(),
                                            lpcnet_int8_workload()};
  return all;
}

bool has_derived_shapes(const Workload& workload) {
  return std::ranges::any_of(quantised_workloads(), [&](const Workload& ours) {
    return ours.name == workload.name &&
           std::ranges::equal(ours.layers, workload.layers, {}, &Layer::name, &Layer::name);
  });
}

const std::vector<Workload>& reference_networks() {
  static const std::vector<Workload> all = {
      in_float32(fargan_workload()),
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
