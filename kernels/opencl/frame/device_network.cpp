#include "kernels/opencl/frame/device_network.h"

#include <span>

namespace breakeven::opencl {
namespace {

using lpcnet::levels;
using lpcnet::units_a;
using lpcnet::units_b;

constexpr int state_quads = units_a / 4;

void append(Floats& to, std::span<const float> values) {
  to.insert(to.end(), values.begin(), values.end());
}

std::span<const float> column_of(const DenseLayer& layer, int col) {
  return std::span(layer.weights).subspan(std::size_t{1} * col * layer.rows, layer.rows);
}

// Where a unit of gru_a stands in local memory, and the reverse.
int place_of_unit(int unit) { return unit % 4 * state_quads + unit / 4; }
int unit_at_place(int place) { return place % state_quads * 4 + place / state_quads; }

Floats pack_frame_layers(const Network& network) {
  Floats packed;
  for (const DenseLayer* layer :
       {&network.conv1, &network.conv2, &network.dense1, &network.dense2}) {
    append(packed, layer->bias);
    append(packed, layer->weights);
  }
  // One last layer gives the condition's share of both GRUs' inputs.
  append(packed, network.gru_a_condition.bias);
  append(packed, network.gru_b_input.bias);
  for (int col = 0; col < lpcnet::condition; ++col) {
    append(packed, column_of(network.gru_a_condition, col));
    append(packed, column_of(network.gru_b_input, units_a + col));
  }
  return packed;
}

Floats pack_sample_layers(const Network& network) {
  Floats packed;
  for (const Floats& table : network.tables) append(packed, table);
  append(packed, network.gru_a_bias);
  append(packed, network.gru_a_diagonal);
  for (int place = 0; place < units_a; ++place) {
    append(packed, column_of(network.gru_b_input, unit_at_place(place)));
  }

  const auto append_by_unit = [&](std::span<const float> gates) {
    for (int unit = 0; unit < units_b; ++unit) {
      packed.insert(packed.end(),
                    {gates[unit], gates[units_b + unit], gates[2 * units_b + unit], 0});
    }
  };
  append_by_unit(network.gru_b_recurrent.bias);
  for (int col = 0; col < units_b; ++col) append_by_unit(column_of(network.gru_b_recurrent, col));

  const auto append_by_level = [&](std::span<const float> channels) {
    for (int level = 0; level < levels; ++level) {
      packed.insert(packed.end(), {channels[level], channels[levels + level]});
    }
  };
  for (int col = 0; col < units_b; ++col) append_by_level(column_of(network.dual_fc, col));
  append_by_level(network.dual_fc.bias);
  append_by_level(network.dual_fc_factor);

  for (int level = 0; level < levels; ++level) {
    const double from_middle = level - levels / 2.0;
    packed.push_back(static_cast<float>(
        std::copysign(std::pow(256, std::abs(from_middle) / 128) - 1, from_middle) / 255));
  }
  return packed;
}

// Two groups of 16 rows form a band, and walk their blocks in step, four at a time. Blocks of zeros
// fill up the shorter.
struct Bands {
  explicit Bands(const Network& network) {
    const int* idx = network.gru_a_idx.data();
    const float* block = network.gru_a_weights.data();
    for (int band = 0; band < 3 * units_a / (2 * block_rows); ++band) {
      const std::size_t first = starts.back();
      starts.push_back(static_cast<int>(first + divide_up(std::max(idx[0], idx[1 + idx[0]]), 4)));
      // One spare step, since the kernel fetches ahead.
      weights.resize((starts.back() + 1) * std::size_t{8} * block_rows);
      offsets.resize((starts.back() + 1) * std::size_t{8});
      for (std::size_t half = 0; half < 2; ++half) {
        const std::size_t count = *idx++;
        for (std::size_t k = 0; k < count; ++k, block += block_rows) {
          std::copy_n(block, block_rows, &weights[(8 * first + 2 * k + half) * block_rows]);
          offsets[8 * (first + k / 4) + 4 * half + k % 4] =
              place_of_unit(*idx++) * sizeof(cl_float4);
        }
      }
    }
  }

  std::vector<int> starts = {0};
  Floats weights;
  std::vector<cl_ushort> offsets;
};

}  // namespace

DeviceNetwork::DeviceNetwork(const Network& network, const Runtime& runtime) {
  const auto upload = [&](const auto& values) {
    bytes += static_cast<std::int64_t>(values.size() * sizeof(values[0]));
    return runtime.constant_buffer(values);
  };
  frame_layers = upload(pack_frame_layers(network));
  sample_layers = upload(pack_sample_layers(network));
  const Bands bands(network);
  band_starts = upload(bands.starts);
  sparse_weights = upload(bands.weights);
  sparse_offsets = upload(bands.offsets);
}

}  // namespace breakeven::opencl
