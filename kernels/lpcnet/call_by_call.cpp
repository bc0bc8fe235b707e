#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "breakeven/kernels.h"
#include "breakeven/workload.h"
#include "cases/lpcnet.h"
#include "kernels/lpcnet/frame_kernels.h"
#include "kernels/lpcnet/paths.h"
#include "kernels/lpcnet/stream_signal.h"

namespace breakeven {
namespace {

// One vector for each of some streams, with no gaps, as a batched product takes them.
class Vectors {
 public:
  Vectors(int streams, int length) : length_(length), values_(std::int64_t{streams} * length) {}

  float* operator[](std::int64_t stream) { return &values_[stream * length_]; }
  void clear() { std::fill(values_.begin(), values_.end(), 0.0F); }

 private:
  int length_;
  Floats values_;
};

// The streams that go through each call together.
struct Batch {
  int streams;
  std::string path;
  DevicePtr device;

  [[nodiscard]] std::unique_ptr<Executor> executor(Matrix matrix) const {
    matrix.shape = matrix.shape.with_batch(streams);
    return make_executor(path, matrix, device);
  }
};

class BatchLayer {
 public:
  BatchLayer(const DenseLayer& layer, const Batch& batch)
      : layer_(layer),
        streams_(batch.streams),
        out_(streams_, layer.rows),
        product_(batch.executor(layer.matrix())) {}

  Vectors& affine(const float* x) {
    for (int s = 0; s < streams_; ++s) std::copy_n(layer_.bias.data(), layer_.rows, out_[s]);
    product_->run(out_[0], x);
    return out_;
  }

  Vectors& tanh(const float* x, const FrameKernels& kernels) {
    affine(x);
    for (int s = 0; s < streams_; ++s) kernels.tanh(out_[s], layer_.rows);
    return out_;
  }

 private:
  const DenseLayer& layer_;
  int streams_;
  Vectors out_;
  std::unique_ptr<Executor> product_;
};

class CallByCallFrame : public FrameExecutor {
 public:
  CallByCallFrame(const Network& network, int streams, Batch batch, const FrameKernels& kernels)
      : network_(network), kernels_(kernels), streams_(streams), batch_(std::move(batch)) {}

  void run(const FrameInput* inputs, float* samples, std::span<FrameTrace> traces) override {
    for (int first = 0; first < streams_; first += batch_.streams) {
      run_batch(first, inputs, samples, traces);
    }
    for (int stream = 0; stream < std::ssize(traces); ++stream) {
      std::copy_n(state_a_[stream], lpcnet::units_a, traces[stream].state_a.data());
      std::copy_n(state_b_[stream], lpcnet::units_b, traces[stream].state_b.data());
    }
  }

  void reset() override {
    for (Vectors* state : {&conv1_input_, &conv2_input_, &state_a_, &state_b_}) state->clear();
    std::fill(signals_.begin(), signals_.end(), Signal());
  }

 private:
  // In here `s` counts within the batch, and `first + s` among all streams.
  void run_batch(int first, const FrameInput* inputs, float* samples,
                 std::span<FrameTrace> traces) {
    Vectors& condition = run_frame_network(first, inputs);
    Vectors& frame_input_a = gru_a_condition_.affine(condition[0]);
    for (int s = 0; s < batch_.streams; ++s) {
      std::copy_n(condition[s], lpcnet::condition, joined_[s] + lpcnet::units_a);
    }
    for (int sample = 0; sample < lpcnet::frame_samples; ++sample) {
      const auto traced = [&](int stream) {
        return stream < std::ssize(traces) ? &traces[stream].samples[sample] : nullptr;
      };
      Vectors& recur_a = run_recurrent_a(first);
      for (int s = 0, stream = first; s < batch_.streams; ++s, ++stream) {
        const auto rows = signals_[stream].begin(network_, inputs[stream], traced(stream));
        kernels_.update_a(state_a_[stream], recur_a[s], frame_input_a[s], rows.data());
        std::copy_n(state_a_[stream], lpcnet::units_a, joined_[s]);
      }
      Vectors& input_b = gru_b_input_.affine(joined_[0]);
      Vectors& recur_b = gru_b_recurrent_.affine(state_b_[first]);
      for (int s = 0; s < batch_.streams; ++s) {
        kernels_.update_b(state_b_[first + s], recur_b[s], input_b[s]);
      }
      Vectors& level_sums = dual_fc_.affine(state_b_[first]);
      for (int s = 0, stream = first; s < batch_.streams; ++s, ++stream) {
        const int excitation = draw(level_sums[s], inputs[stream], sample, traced(stream));
        samples[std::int64_t{stream} * lpcnet::frame_samples + sample] =
            signals_[stream].finish(excitation, traced(stream));
      }
    }
  }

  Vectors& run_frame_network(int first, const FrameInput* inputs) {
    for (int stream = first; stream < first + batch_.streams; ++stream) {
      shift_frame_in(conv1_input_[stream], inputs[stream].features.data(), lpcnet::features);
    }
    Vectors& newest = conv1_.tanh(conv1_input_[first], kernels_);
    for (int s = 0; s < batch_.streams; ++s) {
      shift_frame_in(conv2_input_[first + s], newest[s], lpcnet::condition);
    }
    Vectors& convolved = conv2_.tanh(conv2_input_[first], kernels_);
    return dense2_.tanh(dense1_.tanh(convolved[0], kernels_)[0], kernels_);
  }

  Vectors& run_recurrent_a(int first) {
    for (int s = 0; s < batch_.streams; ++s) {
      kernels_.start_recurrent_a(recur_a_[s], network_.gru_a_diagonal.data(),
                                 network_.gru_a_bias.data(), state_a_[first + s]);
    }
    gru_a_recurrent_->run(recur_a_[0], state_a_[first]);
    return recur_a_;
  }

  int draw(const float* level_sums, const FrameInput& input, int sample,
           FrameTrace::Sample* traced) {
    kernels_.weigh_levels(shares_.data(), totals_.data(), level_sums,
                          network_.dual_fc_factor.data(), input.sharpening);
    const float total = std::reduce(totals_.begin(), totals_.end());
    for (int level = 0; traced != nullptr && level < lpcnet::levels; ++level) {
      traced->probabilities[level] = shares_[level] / total;
    }
    const float target = total * sample_random(input.seed, sample);
    int level = 0;
    for (float sum = shares_[0]; sum <= target && level + 1 < lpcnet::levels;) {
      sum += shares_[++level];
    }
    return level;
  }

  const Network& network_;
  const FrameKernels& kernels_;
  int streams_;
  Batch batch_;

  // What every stream keeps from frame to frame.
  Vectors conv1_input_{streams_, 3 * lpcnet::features};
  Vectors conv2_input_{streams_, 3 * lpcnet::condition};
  Vectors state_a_{streams_, lpcnet::units_a};
  Vectors state_b_{streams_, lpcnet::units_b};
  std::vector<Signal> signals_ = std::vector<Signal>(streams_);

  BatchLayer conv1_{network_.conv1, batch_};
  BatchLayer conv2_{network_.conv2, batch_};
  BatchLayer dense1_{network_.dense1, batch_};
  BatchLayer dense2_{network_.dense2, batch_};
  BatchLayer gru_a_condition_{network_.gru_a_condition, batch_};
  BatchLayer gru_b_input_{network_.gru_b_input, batch_};
  BatchLayer gru_b_recurrent_{network_.gru_b_recurrent, batch_};
  BatchLayer dual_fc_{network_.dual_fc, batch_};
  std::unique_ptr<Executor> gru_a_recurrent_ = batch_.executor(
      {lpcnet_sparse_shape(), network_.gru_a_weights.data(), network_.gru_a_idx.data()});
  Vectors recur_a_{batch_.streams, 3 * lpcnet::units_a};
  Vectors joined_{batch_.streams, lpcnet::units_a + lpcnet::condition};
  Floats shares_ = Floats(lpcnet::levels);
  Floats totals_ = Floats(block_rows);
};

}  // namespace

std::unique_ptr<FrameExecutor> make_call_by_call_frame(const Network& network, int streams,
                                                       const std::string& path,
                                                       const DevicePtr& device,
                                                       InstructionSet set) {
  return std::make_unique<CallByCallFrame>(network, streams,
                                           Batch{is_offload(path) ? streams : 1, path, device},
                                           table_for<FrameKernels>(set));
}

SkipReason call_by_call_skip_reason(const Case& id, const DeviceInfo* device) {
  constexpr std::int64_t state_bytes =
      sizeof(Signal) + sizeof(float) * (3 * lpcnet::features + 3 * lpcnet::condition +
                                        lpcnet::units_a + lpcnet::units_b);
  if (!is_offload(id.path) || device == nullptr) {
    return frame_host_skip_reason(id.streams, state_bytes);
  }

  // Each layer has an input and an output on the device, and at most as much again on the host.
  std::int64_t weight_bytes = 0;
  std::int64_t stream_bytes = 0;
  std::int64_t longest_bytes = 0;
  for (const Step& layer : lpcnet_workload().steps) {
    const std::int64_t bytes = sizeof(float) * (layer.shape.rows() + layer.shape.cols());
    weight_bytes += static_cast<std::int64_t>(sizeof(float)) * layer.shape.weight_floats();
    stream_bytes += bytes;
    longest_bytes = std::max(longest_bytes, bytes);
  }
  const std::int64_t most = std::min((device->global_memory_bytes - weight_bytes) / stream_bytes,
                                     device->max_allocation_bytes / longest_bytes);
  if (id.streams > most) {
    return fmt::format("{} streams do not fit the device's memory: at most {} do", id.streams,
                       std::max<std::int64_t>(most, 0));
  }
  const int copies_on_host = device->unified_memory ? 3 : 2;
  return frame_host_skip_reason(id.streams, state_bytes + copies_on_host * stream_bytes);
}

}  // namespace breakeven
