// The frame's products as LPCNet makes them: a call for each, here on any path.
#include "breakeven/kernels.h"
#include "kernels/lpcnet/host_frame.h"
#include "kernels/lpcnet/paths.h"

namespace breakeven {
namespace {

struct CalledProducts {
  struct Layer {
    const Floats& bias;
    std::unique_ptr<Executor> product;
  };

  [[nodiscard]] std::unique_ptr<Executor> executor(Matrix matrix) const {
    matrix.shape = matrix.shape.with_batch(width);
    return make_executor(path, matrix, device);
  }
  [[nodiscard]] Layer layer(const DenseLayer& of) const { return {of.bias, executor(of.matrix())}; }

  // A batched product takes its streams' vectors with no gaps.
  [[nodiscard]] std::int64_t place(std::int64_t stream, Slot vector) const {
    return std::int64_t{width} * vector.start + stream * vector.length;
  }

  static int place_of_level(int level) { return level; }
  static int find_level(const float* shares, const float* /*totals*/, float target) {
    int level = 0;
    for (float sum = shares[0]; sum <= target && level + 1 < lpcnet::levels;)
      sum += shares[++level];
    return level;
  }

  void affine(float* out, const Layer& by, const float* x) const {
    for (int s = 0; s < width; ++s) std::ranges::copy(by.bias, out + s * by.bias.size());
    by.product->run(out, x);
  }

  void recurrent_a(float* recur, const float* state, const float* const* /*table_rows*/) const {
    for (std::int64_t s = 0; s < width; ++s) {
      kernels.start_recurrent_a(recur + s * slot::recur_a.length, network.gru_a_diagonal.data(),
                                network.gru_a_bias.data(), state + s * lpcnet::units_a);
    }
    gru_a_recurrent->run(recur, state);
  }

  // gru_b's input is one product, of gru_a's state and the condition side by side.
  void take_condition(float* /*share*/, const float* x) {
    for (int s = 0; s < width; ++s, x += lpcnet::condition) {
      std::copy_n(x, lpcnet::condition, &joined[s * joined_floats + lpcnet::units_a]);
    }
  }
  void take_state_a(int stream, const float* state) {
    std::copy_n(state, lpcnet::units_a, &joined[stream * joined_floats]);
  }
  void input_b(float* out, const float* /*state_a*/, const float* /*share*/) const {
    affine(out, gru_b_input, joined.data());
  }

  const Network& network;
  const FrameKernels& kernels;
  int width;
  std::string path;
  DevicePtr device;
  Layer conv1 = layer(network.conv1);
  Layer conv2 = layer(network.conv2);
  Layer dense1 = layer(network.dense1);
  Layer dense2 = layer(network.dense2);
  Layer gru_a_condition = layer(network.gru_a_condition);
  Layer gru_b_input = layer(network.gru_b_input);
  Layer gru_b_recurrent = layer(network.gru_b_recurrent);
  Layer dual_fc = layer(network.dual_fc);
  const Floats& dual_fc_factor = network.dual_fc_factor;
  std::unique_ptr<Executor> gru_a_recurrent =
      executor({network.gru_a_shape, network.gru_a_weights.data(), network.gru_a_idx.data()});
  static constexpr std::int64_t joined_floats = lpcnet::units_a + lpcnet::condition;
  Floats joined = Floats(width * joined_floats);
};

}  // namespace

std::unique_ptr<FrameExecutor> make_call_by_call_frame(const Network& network, int streams,
                                                       const std::string& path,
                                                       const DevicePtr& device,
                                                       InstructionSet set) {
  const int width = is_offload(path) ? streams : 1;
  return std::make_unique<HostFrame<CalledProducts>>(
      CalledProducts{network, table_for<FrameKernels>(set), width, path, device}, streams, 1);
}

}  // namespace breakeven
