#include "kernels/opencl/frame/fused.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <sstream>

#include "breakeven/error.h"
#include "kernels/lpcnet/frame_trial.h"
#include "kernels/offload.h"
#include "kernels/opencl/frame/device_network.h"
#include "kernels/opencl/runtime/kernel.h"

namespace breakeven::opencl {
namespace {

constexpr std::int64_t stream_bytes = 66 * 128;  // stream.cl's Stream
constexpr std::int64_t sample_bytes = lpcnet::frame_samples * sizeof(float);
constexpr int network_group_streams = 8;
constexpr std::int64_t network_local_bytes =
    3 * (lpcnet::features + lpcnet::condition) * sizeof(cl_float8);
constexpr const char* frame_options = "-cl-denorms-are-zero";

// Whole work-groups, whichever shape runs.
std::int64_t state_bytes(int streams) {
  return static_cast<std::int64_t>(round_up(streams, 16)) * stream_bytes;
}

class FusedExecutor : public FrameExecutor {
 public:
  FusedExecutor(const Network& network, int streams, Runtime& runtime,
                const std::optional<FusedShape>& shape)
      : runtime_(runtime),
        streams_(streams),
        network_(network, runtime),
        states_(runtime.new_buffer(state_bytes(streams))),
        inputs_(pinned_mode.make(runtime, streams * sizeof(FrameInput), Flow::to_device)),
        samples_(pinned_mode.make(runtime, streams * sample_bytes, Flow::to_host)),
        network_kernel_(runtime, runtime.program({"stream.cl", "frame_network.cl"}, frame_options),
                        "frame_network") {
    network_kernel_.set_arguments(network_.frame_layers, *inputs_, states_, streams);
    network_kernel_.set_size(
        divide_up(streams, network_group_streams),
        std::min<std::size_t>(lpcnet::condition, network_kernel_.largest_group()));
    FusedExecutor::reset();
    samples_kernel_ =
        samples_kernel(shape ? *shape : runtime.remember(fmt::format("fused {}", streams), [&] {
          return fastest_shape();
        }));
    if (!samples_kernel_) throw DeviceError("the device cannot run the fused kernel's work-groups");
    FusedExecutor::reset();
  }

  void run(const FrameInput* inputs, float* samples, std::span<FrameTrace> traces) override {
    std::unique_ptr<SharedBuffer> trace_buffer;
    if (!traces.empty()) {
      trace_buffer = copy_mode.make(runtime_, traces.size_bytes(), Flow::to_host);
      samples_kernel_->set(traces_argument, *trace_buffer);
    } else {
      samples_kernel_->set(traces_argument, cl::Buffer());
    }
    samples_kernel_->set(traced_argument, static_cast<cl_int>(traces.size()));
    inputs_->send(inputs);
    network_kernel_.enqueue();
    samples_kernel_->enqueue();
    samples_->receive(samples);
    if (trace_buffer) trace_buffer->receive(traces.data());
  }

  void reset() override {
    const auto bytes = static_cast<std::size_t>(state_bytes(streams_));
    check(runtime_.queue().enqueueFillBuffer(states_, cl_uint{0}, 0, bytes), "clEnqueueFillBuffer",
          bytes);
    runtime_.finish();
  }

  [[nodiscard]] std::int64_t device_bytes() const override {
    return network_.bytes + state_bytes(streams_) +
           static_cast<std::int64_t>(inputs_->bytes() + samples_->bytes());
  }

 private:
  enum Argument : cl_uint { traces_argument = 8, traced_argument };

  // Empty where the kernel cannot have so large a work-group.
  std::optional<Kernel> samples_kernel(const FusedShape& shape) {
    const std::string options = fmt::format("{} -DSTREAMS={} -DITEM_STREAMS={} {}", frame_options,
                                            shape.group_streams, shape.item_streams, shape.options);
    Kernel kernel(runtime_, runtime_.program({"stream.cl", "frame_samples.cl"}, options),
                  "frame_samples");
    if (!getenv("NOLIMIT") && kernel.largest_group() < static_cast<std::size_t>(shape.group_size()))
      return {};
    kernel.set_arguments(network_.sample_layers, network_.band_starts, network_.sparse_weights,
                         network_.sparse_offsets, *inputs_, states_, *samples_, streams_,
                         cl::Buffer(), cl_int{0});
    kernel.set_size(divide_up(streams_, shape.group_streams), shape.group_size());
    return kernel;
  }

  FusedShape fastest_shape() {
    const std::vector<FusedShape> shapes = fused_shapes(runtime_.info());
    // A CPU's driver takes seconds to compile each, and a few streams fill no larger group.
    if (runtime_.info().type == "cpu" || streams_ <= shapes.front().group_streams)
      return shapes.front();
    // Streams must differ, or they would all hit the same rows of the tables in the cache.
    auto* inputs = static_cast<FrameInput*>(inputs_->host());
    for (int s = 0; s < streams_; ++s)
      inputs[s] = {.sharpening = 1, .seed = static_cast<cl_uint>(s)};
    inputs_->to_device();
    FusedShape best = shapes.front();
    double best_us = std::numeric_limits<double>::infinity();
    for (const FusedShape& shape : shapes) {
      const std::optional<Kernel> kernel = samples_kernel(shape);
      for (int frame = 0; kernel && frame < 2; ++frame) {
        const Stopwatch watch;
        kernel->enqueue();
        runtime_.finish();
        const double time_us = watch.elapsed_us();
        if (time_us >= best_us) continue;
        best = shape;
        best_us = time_us;
      }
    }
    return best;
  }

  Runtime& runtime_;
  int streams_;
  DeviceNetwork network_;
  cl::Buffer states_;
  std::unique_ptr<SharedBuffer> inputs_;
  std::unique_ptr<SharedBuffer> samples_;
  Kernel network_kernel_;
  std::optional<Kernel> samples_kernel_;
};

}  // namespace

std::vector<FusedShape> fused_shapes(const DeviceInfo& device) {
  const char* o = "-DPREFETCH=0 -DUNROLL=1 -DSKIP=0";
  std::vector<FusedShape> shapes = {{4, 4, o}, {8, 4, o}};
  std::erase_if(shapes, [&](const FusedShape& shape) {
    return shape.group_size() > device.max_work_group_size ||
           shape.local_bytes() > device.local_memory_bytes;
  });
  return shapes;
}

std::unique_ptr<FrameExecutor> make_fused_executor(const Network& network, int streams,
                                                   Runtime& runtime,
                                                   const std::optional<FusedShape>& shape) {
  return std::make_unique<FusedExecutor>(network, streams, runtime, shape);
}

Obstacle fused_needs(const DeviceInfo* device) {
  if (!fused_shapes(*device).empty() && device->local_memory_bytes >= network_local_bytes)
    return "";
  return fmt::format("it needs work-groups of 96 work-items and {} bytes of local memory",
                     network_local_bytes);
}

Obstacle fused_obstacle(const Case& id, const DeviceInfo* device) {
  const std::int64_t input_bytes = sizeof(FrameInput);
  const std::int64_t table_bytes = std::int64_t{4} << 20;
  const Obstacle obstacle = memory_obstacle(
      {state_bytes(id.streams), id.streams * input_bytes, id.streams * sample_bytes, table_bytes},
      *device);
  if (!obstacle.empty())
    return fmt::format("{} streams do not fit the device: {}", id.streams, obstacle);
  return frame_host_obstacle(
      id.streams, input_bytes + sample_bytes + (device->unified_memory ? stream_bytes : 0));
}

}  // namespace breakeven::opencl
