#include "kernels/opencl/frame/fused.h"

#include <deque>
#include <set>

#include "kernels/autotuner.h"
#include "kernels/lpcnet/frame_trial.h"
#include "kernels/offload.h"
#include "kernels/opencl/frame/device_network.h"
#include "kernels/opencl/runtime/measured.h"

namespace breakeven::opencl {
namespace {

constexpr std::int64_t stream_bytes = 66 * 128;  // stream.cl's Stream
constexpr std::int64_t frame_input_bytes = sizeof(FrameInput);
constexpr std::int64_t sample_bytes = lpcnet::frame_samples * sizeof(float);
constexpr int network_group_streams = 8;
constexpr std::int64_t network_local_bytes =
    3 * (lpcnet::features + lpcnet::condition) * sizeof(cl_float8);

cl::Program frame_program(Runtime& runtime, const Sources& more, const std::string& options = "") {
  return runtime.program(joined({{"stream.cl"}, more}),
                         "-cl-denorms-are-zero " + math_options(runtime) + options);
}

// Whole work-groups, whichever shape runs.
std::int64_t state_bytes(int streams) {
  return static_cast<std::int64_t>(round_up(streams, 16)) * stream_bytes;
}

// A sample takes a work-item about 200 loop iterations for each pass, and twice that is safe.
int launch_samples(const DeviceInfo& device, const FusedShape& shape) {
  const std::int64_t frame_iterations = std::int64_t{400} * shape.passes * lpcnet::frame_samples;
  return frame_iterations < most_loop_iterations(device) ? lpcnet::frame_samples : 16;
}

cl::Program samples_program(Runtime& runtime, const FusedShape& shape) {
  std::string options = fmt::format(
      " -DSTREAMS={} -DITEM_STREAMS={} -DPASSES={} -DLAUNCH_SAMPLES={}", shape.group_streams,
      shape.item_streams, shape.passes, launch_samples(runtime.info(), shape));
  if (shape.most_registers != 0)
    options += fmt::format(" -cl-nv-maxrregcount={}", shape.most_registers);
  return frame_program(
      runtime, {"sample_group.cl", "sample_layers.cl", "sample_draw.cl", "frame_samples.cl"},
      options);
}

// Streams with a queue of their own, so that the host copies for one part while the device computes
// another.
class FusedPart {
 public:
  FusedPart(const DeviceNetwork& network, int first, int streams, Runtime& runtime,
            const FusedShape& shape)
      : first_(first), streams_(streams), shape_(shape), lane_(runtime.with_own_queue()) {
    network_kernel_.set_arguments(network.frame_layers, *inputs_, states_, streams);
    network_kernel_.set_size(
        divide_up(streams, network_group_streams),
        std::min<std::size_t>(lpcnet::condition, network_kernel_.largest_group()));
    samples_kernel_.set_arguments(network.sample_layers, network.band_starts,
                                  network.sparse_weights, network.sparse_offsets, *inputs_, states_,
                                  *samples_, streams);
    samples_kernel_.set_size(divide_up(streams, shape.group_streams), shape.group_size());
    reset();
  }

  void start(const FrameInput* all_inputs, std::size_t all_traced) {
    const auto traced = static_cast<cl_int>(
        std::clamp<std::int64_t>(static_cast<std::int64_t>(all_traced) - first_, 0, streams_));
    traces_ =
        traced > 0 ? copy_mode.make(*lane_, traced * sizeof(FrameTrace), Flow::to_host) : nullptr;
    // An argument must be a buffer even where the kernel leaves it alone.
    samples_kernel_.set_from(traces_argument, traces_ ? *traces_ : *samples_, traced);
    inputs_->send(all_inputs + first_);
    network_kernel_.enqueue();
    for (cl_int launch = 0; launch < launches_; ++launch) {
      samples_kernel_.set(launch_argument, launch);
      samples_kernel_.enqueue();
    }
    samples_->to_host(Wait::no);
    lane_->flush();
  }

  void finish(float* all_samples, std::span<FrameTrace> all_traces) {
    lane_->finish();
    std::memcpy(all_samples + std::int64_t{first_} * lpcnet::frame_samples, samples_->host(),
                samples_->bytes());
    if (traces_) traces_->receive(&all_traces[first_]);
  }

  void reset() {
    lane_->zero(states_, state_bytes(streams_));
    lane_->finish();
  }

 private:
  using Buffer = std::unique_ptr<SharedBuffer>;
  enum Argument : cl_uint { traces_argument = 8, launch_argument = 10 };

  int first_;
  int streams_;
  FusedShape shape_;
  std::unique_ptr<Runtime> lane_;
  int launches_ = lpcnet::frame_samples / launch_samples(lane_->info(), shape_);
  cl::Buffer states_ = lane_->new_buffer(state_bytes(streams_));
  Buffer inputs_ = pinned_mode.make(*lane_, streams_* frame_input_bytes, Flow::to_device);
  Buffer samples_ = pinned_mode.make(*lane_, streams_* sample_bytes, Flow::to_host);
  Buffer traces_;
  Kernel network_kernel_{*lane_, frame_program(*lane_, {"frame_network.cl"}), "frame_network"};
  Kernel samples_kernel_{*lane_, samples_program(*lane_, shape_), "frame_samples"};
};

class FusedExecutor : public FrameExecutor {
 public:
  FusedExecutor(DeviceNetwork network, int streams, Runtime& runtime, const FusedShape& shape)
      : network_(std::move(network)), streams_(streams) {
    const auto part_streams = static_cast<int>(round_up(divide_up(streams, shape.parts), 16));
    for (int first = 0; first < streams; first += part_streams) {
      parts_.emplace_back(network_, first, std::min(part_streams, streams - first), runtime, shape);
    }
  }

  void run(const FrameInput* inputs, float* samples, std::span<FrameTrace> traces) override {
    for (FusedPart& part : parts_) part.start(inputs, traces.size());
    for (FusedPart& part : parts_) part.finish(samples, traces);
  }

  void reset() override {
    for (FusedPart& part : parts_) part.reset();
  }

  [[nodiscard]] std::int64_t device_bytes() const override {
    return network_.bytes + state_bytes(streams_) + streams_ * (frame_input_bytes + sample_bytes);
  }

 private:
  DeviceNetwork network_;
  int streams_;
  std::deque<FusedPart> parts_;
};

// The device takes the groups of several queues in an order that differs from frame to frame, and
// in some orders needs a further wave. A deadline is met by the slow frames, so the second slowest
// of a few counts. It gives up once that cannot be under `to_beat_us`.
double slow_frame_us(FrameExecutor& executor, int streams, double to_beat_us) {
  // Streams must differ, or they would all hit the same rows of the tables in the cache.
  std::vector<FrameInput> inputs(streams);
  for (int s = 0; s < streams; ++s) inputs[s] = {.sharpening = 1, .seed = static_cast<cl_uint>(s)};
  std::vector<float> samples(inputs.size() * lpcnet::frame_samples);
  executor.run(inputs.data(), samples.data(), {});
  double slowest_us = 0;
  double second_us = 0;
  for (int frame = 0; frame < 8 && second_us < to_beat_us; ++frame) {
    const Stopwatch watch;
    executor.run(inputs.data(), samples.data(), {});
    const double time_us = watch.elapsed_us();
    second_us = std::max(second_us, std::min(slowest_us, time_us));
    slowest_us = std::max(slowest_us, time_us);
  }
  return second_us;
}

// Frame time rises in steps as groups fill the compute units, so the best shape depends on the
// count.
FusedShape fastest_shape(const DeviceNetwork& network, int streams, Runtime& runtime) {
  const DeviceInfo& device = runtime.info();
  const std::vector<FusedShape> shapes = fused_shapes(device);
  const std::optional<FusedShape> smallest = launchable(runtime, shapes.front());
  if (!smallest) throw DeviceError("the device cannot run work-groups of even 4 work-items");
  // A CPU's driver takes seconds to compile each, and larger groups gain nothing on idle units.
  const int units = full_units(runtime);
  if (device.type == "cpu" || streams <= smallest->group_streams * units) return *smallest;

  // A part is worth its commands from about eight streams for each compute unit.
  const int most_parts = std::clamp(streams / (8 * units), 1, 6);
  std::vector<FusedShape> candidates;
  for (const FusedShape& whole : std::vector(shapes.rbegin(), shapes.rend())) {
    std::optional<FusedShape> shape = launchable(runtime, whole);
    if (!shape) continue;
    for (const int parts : std::set{1, std::min(2, most_parts), most_parts}) {
      shape->parts = parts;
      candidates.push_back(*shape);
    }
  }
  double best_us = HUGE_VAL;
  const auto trial_us = [&](std::size_t i) {
    FusedExecutor executor(network, streams, runtime, candidates[i]);
    const double time_us = slow_frame_us(executor, streams, best_us);
    best_us = std::min(best_us, time_us);
    return time_us;
  };
  // The best of several trials would hide the slow frames.
  return candidates[fastest_candidate(candidates.size(), trial_us, {.rounds = 1})];
}

SkipReason fused_needs(const DeviceInfo* device) {
  if (!fused_shapes(*device).empty() && device->local_memory_bytes >= network_local_bytes)
    return "";
  return fmt::format("it needs work-groups of 4 work-items and {} bytes of local memory",
                     network_local_bytes);
}

SkipReason fused_skip_reason(const Case& id, const DeviceInfo* device) {
  const std::int64_t table_bytes = std::int64_t{4} << 20;
  const SkipReason skip_reason =
      memory_skip_reason({state_bytes(id.streams), id.streams * frame_input_bytes,
                          id.streams * sample_bytes, table_bytes},
                         *device);
  if (!skip_reason.empty())
    return fmt::format("{} streams do not fit the device: {}", id.streams, skip_reason);
  return frame_trial_skip_reason(
      id.streams, frame_input_bytes + sample_bytes + (device->unified_memory ? stream_bytes : 0));
}

}  // namespace

std::vector<FusedShape> fused_shapes(const DeviceInfo& device) {
  const bool is_nvidia = device.platform.find("NVIDIA") != std::string::npos;
  // The caps let three and two such groups share a unit's 65,536 registers.
  std::vector<FusedShape> shapes = {
      {4, 4}, {8, 4, is_nvidia ? 96 : 0}, {16, 8, is_nvidia ? 168 : 0}};
  std::erase_if(shapes, [&](const FusedShape& shape) {
    return shape.group_streams > device.max_work_group_size ||
           shape.local_bytes() > device.local_memory_bytes;
  });
  return shapes;
}

std::optional<FusedShape> launchable(Runtime& runtime, FusedShape shape) {
  const int whole_group = shape.group_size() * shape.passes;
  auto limit = static_cast<std::size_t>(runtime.info().max_work_group_size);
  // Each stream needs a work-item of its own.
  for (shape.passes = 1; shape.group_size() >= shape.group_streams; ++shape.passes) {
    const auto items = static_cast<std::size_t>(shape.group_size());
    if (whole_group % shape.passes != 0 || items > limit) continue;
    limit = Kernel(runtime, samples_program(runtime, shape), "frame_samples").largest_group();
    if (items <= limit) return shape;
  }
  return {};
}

std::unique_ptr<FrameExecutor> make_fused_executor(const Network& network, int streams,
                                                   Runtime& runtime,
                                                   const std::optional<FusedShape>& shape) {
  const DeviceNetwork on_device(network, runtime);
  const auto tune = [&] { return fastest_shape(on_device, streams, runtime); };
  const FusedShape chosen =
      shape ? *shape : runtime.remember(fmt::format("fused {}", streams), tune);
  return std::make_unique<FusedExecutor>(on_device, streams, runtime, chosen);
}

CatalogEntry fused_entry() {
  const auto make = [](const Network& network, int streams, const DevicePtr& device) {
    return make_fused_executor(network, streams, runtime_of(device));
  };
  return {.operation = Operation::lpcnet_frame,
          .path = "cl_fused",
          .make = make,
          .needs = fused_needs,
          .refuses = fused_skip_reason};
}

}  // namespace breakeven::opencl
