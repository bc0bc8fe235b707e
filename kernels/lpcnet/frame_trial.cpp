#include "kernels/lpcnet/frame_trial.h"

#include <bit>

#include "support/host.h"

namespace breakeven {
namespace {

// Odd, so that each twin visits every place in a batch or work-group whose size is a power of two.
constexpr int replayed_streams = 5;
// The first frame in which the convolutions have their whole history.
constexpr int checked_frames = 3;
// The timed frames take their inputs in turn from this many.
constexpr int prepared_frames = 4;

// A filter is stable where all its reflection coefficients are below 1. These fall with their
// order, as in speech, and leave few samples beyond full scale.
std::array<float, lpcnet::lpc_order> stable_filter(Random& random) {
  std::array<float, lpcnet::lpc_order> lpc{};
  for (int order = 0; order < lpcnet::lpc_order; ++order) {
    const float reflection = random.symmetric() * 3.0F / static_cast<float>(order + 5);
    const auto lower = lpc;
    for (int k = 0; k < order; ++k) lpc[k] += reflection * lower[order - 1 - k];
    lpc[order] = reflection;
  }
  return lpc;
}

void require_equal_twins(const Floats& samples, int frame) {
  constexpr std::size_t period = std::size_t{replayed_streams} * lpcnet::frame_samples;
  for (std::size_t i = period; i < samples.size(); ++i) {
    const float twin = samples[i % period];
    if (std::bit_cast<std::uint32_t>(samples[i]) == std::bit_cast<std::uint32_t>(twin)) continue;
    const std::size_t stream = i / lpcnet::frame_samples;
    throw WrongAnswer(fmt::format(
        "wrong answer: stream {}, frame {}, sample {}: the output is {}, but {} in stream {}, "
        "which has the same input",
        stream, frame, i % lpcnet::frame_samples, samples[i], twin, stream % replayed_streams));
  }
}

class FrameTrial : public Trial {
 public:
  FrameTrial(const FrameFactory& make, int streams, const DevicePtr& device)
      : streams_(streams), executor_(make(benchmark_network(), streams, device)) {
    for (int frame = 0; frame < prepared_frames; ++frame) {
      inputs_[frame] = random_frame_inputs(streams, checked_frames + frame);
    }
  }

  void run() override {
    turn_ = (turn_ + 1) % prepared_frames;
    executor_->run(inputs_[turn_].data(), samples_.data(), {});
  }

  void check() override { check_frames(*executor_, benchmark_network(), streams_, checked_frames); }

  std::map<std::string, double> counters() override {
    const std::int64_t bytes = executor_->device_bytes();
    if (bytes == 0) return {};
    return {{"device_bytes", static_cast<double>(bytes)}};
  }

 private:
  int streams_;
  std::unique_ptr<FrameExecutor> executor_;
  std::array<std::vector<FrameInput>, prepared_frames> inputs_;
  Floats samples_ = Floats(std::int64_t{streams_} * lpcnet::frame_samples);
  int turn_ = 0;
};

}  // namespace

const Network& benchmark_network() {
  static const Network network;
  return network;
}

std::vector<FrameInput> random_frame_inputs(int streams, std::uint32_t frame) {
  Random random(Random(frame).bits());
  auto seed = static_cast<std::uint32_t>(random.bits());
  std::vector<FrameInput> inputs(streams);
  for (FrameInput& input : inputs) {
    for (float& feature : input.features) feature = random.symmetric();
    input.lpc = stable_filter(random);
    input.sharpening = 1.5F + 0.5F * random.symmetric();
    input.seed = seed += 0x2545F491U;  // odd, so no seed comes twice
  }
  return inputs;
}

ReplayErrors check_frames(FrameExecutor& executor, const Network& network, int streams,
                          int frames) {
  const int distinct = std::min(streams, replayed_streams);
  std::vector<FrameReplay> replays;
  replays.reserve(distinct);
  for (int s = 0; s < distinct; ++s) replays.emplace_back(network, s);
  ReplayErrors largest;
  executor.reset();
  for (int frame = 0; frame < frames; ++frame) {
    std::vector<FrameInput> inputs = random_frame_inputs(distinct, frame);
    inputs.resize(streams);
    for (int s = distinct; s < streams; ++s) inputs[s] = inputs[s - distinct];
    Floats samples(std::int64_t{streams} * lpcnet::frame_samples, NAN);
    std::vector<FrameTrace> traces(distinct);
    executor.run(inputs.data(), samples.data(), traces);
    for (int s = 0; s < distinct; ++s) {
      replays[s].check(inputs[s], traces[s], &samples[s * lpcnet::frame_samples], largest);
    }
    require_equal_twins(samples, frame);
  }
  return largest;
}

std::unique_ptr<Trial> make_frame_trial(const FrameFactory& make, const Case& id,
                                        const DevicePtr& device) {
  if (id.streams >= 1) return std::make_unique<FrameTrial>(make, id.streams, device);
  throw InputError(fmt::format("a frame needs at least 1 stream, not {}", id.streams));
}

SkipReason frame_trial_skip_reason(int streams, std::int64_t bytes_per_stream) {
  // The check has one more frame of inputs and of samples.
  constexpr std::int64_t trial_bytes =
      (prepared_frames + 1) * sizeof(FrameInput) + 2 * sizeof(float) * lpcnet::frame_samples;
  const std::int64_t each = trial_bytes + bytes_per_stream;
  const std::int64_t available = host_memory_bytes();
  if (streams <= available / each) return "";
  return fmt::format("{} streams need {} MiB of host memory, and there are {} MiB: at most {} fit",
                     streams, streams * each >> 20, available >> 20, available / each);
}

}  // namespace breakeven
