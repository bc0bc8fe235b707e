#include "kernels/opencl/network/chain.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>
#include <utility>

#include "kernels/autotuner.h"
#include "kernels/matrix.h"
#include "kernels/opencl/formats.h"
#include "kernels/opencl/network/lanes.h"
#include "kernels/opencl/network/layer_image.h"
#include "kernels/opencl/runtime/kernel.h"
#include "kernels/stopwatch.h"

namespace breakeven::opencl {
namespace {

// network_layer.cl's Layer.
struct LayerArgument {
  cl_int rows, cols;
  cl_int bias_at, index_at;
  cl_int batch, items;
  cl_int depth_log, row_lanes_log, pack_lanes_log;
  cl_int next_cols, next_items, next_pack;
  cl_int curve;
  cl_float low, high;
  cl_int warmed_floats;
  cl_float next_reciprocal;
  cl_int scales_at;
  cl_int uploaded;
};

// What the writer of this matrix's input multiplies it by to round it; 0 where it writes floats.
cl_float rounding_factor(const Matrix& matrix) {
  return matrix.shape.format().is_quantised && !finds_range(matrix) ? 1 / stated_input_scale(matrix)
                                                                    : 0;
}

struct DeviceLayer {
  cl::Buffer image;
  ImageLayout layout;
};

// What all lanes share.
struct ChainWeights {
  ChainWeights(const Stack& of, Runtime& runtime) : stack(of) {
    for (const NetworkLayer& layer : stack.layers) {
      layers.push_back({runtime.constant_buffer(layer_image(layer, WeightOrder::quad_by_quad)),
                        image_layout(layer.matrix)});
    }
    for (const WeightFormat* format : stack.workload().formats()) {
      rounding = joined({rounding, rounding_sources(*format)});
    }
    // A small network is in a GPU's L2 cache already. Of a large layer only a part is fetched, so
    // as not to push out the one that is running.
    constexpr double cached_bytes = 8e6;
    constexpr std::int64_t most_floats = 3 << 20;
    const bool gains =
        runtime.info().type != "cpu" && stack.workload().weight_bytes() > cached_bytes;
    most_warmed_floats = gains ? most_floats : 0;
  }

  [[nodiscard]] const DeviceLayer& of_call(std::size_t call) const {
    return layers[stack.order[call]];
  }
  [[nodiscard]] cl_int warmed_floats(std::size_t call) const {
    return static_cast<cl_int>(std::min(most_warmed_floats, of_call(call).layout.floats));
  }

  Stack stack;
  std::vector<DeviceLayer> layers;
  Sources rounding;  // for the inputs of all its layers
  std::int64_t most_warmed_floats;
};

cl::Program layer_program(Runtime& runtime, const ChainWeights& weights, const Shape& shape) {
  // A quantised format brings its own, and so has one program for all networks.
  const Sources rounding = shape.format().is_quantised ? Sources{} : weights.rounding;
  return runtime.program(joined({{"inline.cl", "network_response.cl"},
                                 rounding,
                                 format_sources(runtime, shape.format()),
                                 {"network_layer.cl"}}),
                         fmt::format("-DSTREAMS={}{}", pack_streams(shape.batch()),
                                     takes_ptx(runtime.info()) ? " -DPTX" : ""));
}

class ChainKernels final : public LaneKernels {
 public:
  ChainKernels(std::shared_ptr<const ChainWeights> weights, const Lane& lane,
               const ChainChoices& choices)
      : weights_(std::move(weights)), stack_(weights_->stack), lane_(lane) {
    make_buffers();
    for (std::size_t call = 0; call < stack_.calls(); ++call) {
      const Shape shape = batched(call);
      if (tilings_.contains(shape)) continue;
      tilings_[shape] = choices.tiling ? choices.tiling(shape)
                                       : lane.runtime.remember("tiling " + shape.text(), [&] {
                                           return fastest_tiling(call);
                                         });
    }

    // One kernel serves a layer, its next layer and its input buffer, however often that is called.
    std::map<std::tuple<int, int, std::size_t>, std::vector<Kernel>> made;
    for (std::size_t call = 0; call < stack_.calls(); ++call) {
      const bool is_last = call + 1 == stack_.calls();
      std::vector<Kernel>& kernels = made[{
          stack_.order[call], is_last ? -1 : stack_.order[call + 1], call == 0 ? 2 : call % 2}];
      if (kernels.empty()) {
        if (call == 0 || scales_at(call) != 0) kernels.push_back(entry_of(call));
        kernels.push_back(
            kernel_of(call, tilings_.at(batched(call)), is_last ? stack_.output_floats() : 0));
        if (is_last) kernels.back().set(out_argument, lane.out);
      }
      launches_.push_back(kernels);
    }
  }

  void enqueue_all() override {
    for (const std::vector<Kernel>& kernels : launches_) {
      for (const Kernel& kernel : kernels) kernel.enqueue();
    }
  }

  void enqueue_one(std::size_t call, const cl::Buffer& seen,
                   const cl::Buffer& /*seen_before*/) override {
    if (launches_[call].size() > 1) launches_[call].front().enqueue();
    Kernel showing =
        kernel_of(call, tilings_.at(batched(call)), stack_.shape(call).output_floats());
    showing.set(out_argument, seen);
    showing.enqueue();
    if (call + 1 < stack_.calls()) launches_[call].back().enqueue();
  }

 private:
  static constexpr cl_uint out_argument = 2;

  [[nodiscard]] Shape batched(std::size_t call) const {
    return stack_.shape(call).with_batch(std::int64_t{stack_.shape(call).batch()} * lane_.streams);
  }

  // The scales of a call's inputs follow their bytes.
  [[nodiscard]] cl_int scales_at(std::size_t call) const {
    if (!finds_range(stack_.layer(call).matrix)) return 0;
    const Shape shape = batched(call);
    return static_cast<cl_int>(divide_up(shape.batch(), pack_streams(shape.batch()))) *
           shape.blocks_across();
  }

  // It brings floats, the host's or those that the last call left unscaled, into a call's input.
  [[nodiscard]] Kernel entry_of(std::size_t call) const {
    const Shape shape = batched(call);
    const LayerArgument argument{.cols = shape.cols(),
                                 .batch = shape.batch(),
                                 .items = stack_.shape(call).batch(),
                                 .warmed_floats = weights_->warmed_floats(call),
                                 .next_reciprocal = rounding_factor(stack_.layer(call).matrix),
                                 .scales_at = scales_at(call),
                                 .uploaded = static_cast<cl_int>(stack_.input_floats())};
    Kernel kernel(lane_.runtime, layer_program(lane_.runtime, *weights_, shape),
                  argument.scales_at != 0 ? "enter_scaled" : "enter");
    if (call == 0) {
      kernel.set(0, lane_.x);
    } else {
      kernel.set(0, unscaled_);
    }
    kernel.set(1, between_[call % 2]);
    kernel.set(2, weights_->of_call(call).image);
    kernel.set(3, argument);
    kernel.cover(argument.scales_at != 0
                     ? shape.batch() * kernel.usual_group()
                     : divide_up(shape.batch(), pack_streams(shape.batch())) * shape.cols());
    return kernel;
  }

  // They start at zero, since the spare streams of a last pack are computed too.
  void make_buffers() {
    std::size_t bytes = 0;
    for (std::size_t call = 0; call < stack_.calls(); ++call) {
      const Shape shape = batched(call);
      bytes = std::max(bytes, sizeof(float) * std::max(shape.rows(), shape.cols() + 1) *
                                  round_up(shape.batch(), pack_streams(shape.batch())));
    }
    if (stack_.finds_ranges()) unscaled_ = lane_.runtime.new_buffer(bytes);
    for (cl::Buffer& buffer : between_) {
      buffer = lane_.runtime.new_buffer(bytes);
      lane_.runtime.zero(buffer, bytes);
    }
  }

  // It writes the next call's input or else, stream after stream, its own output repeated or cut to
  // `download` floats.
  [[nodiscard]] Kernel kernel_of(std::size_t call, const LayerTiling& tiling,
                                 std::int64_t download) const {
    const bool for_host = download != 0;
    const Shape shape = batched(call);
    const DeviceLayer& layer = weights_->of_call(call);
    const std::size_t next = for_host ? call : call + 1;
    const bool leaves_unscaled = !for_host && scales_at(next) != 0;
    const auto [curve, low, high] = response_of(stack_.layer(call));
    const auto log = [](int count) { return std::countr_zero(static_cast<unsigned>(count)); };
    const LayerArgument argument{
        .rows = shape.rows(),
        .cols = shape.cols(),
        .bias_at = static_cast<cl_int>(layer.layout.bias_at),
        .index_at = static_cast<cl_int>(layer.layout.index_at),
        .batch = shape.batch(),
        .items = stack_.shape(call).batch(),
        .depth_log = log(tiling.depth),
        .row_lanes_log = log(tiling.row_lanes),
        .pack_lanes_log = log(tiling.pack_lanes),
        .next_cols = for_host ? static_cast<cl_int>(download) : stack_.shape(next).cols(),
        .next_items = for_host ? 1 : stack_.shape(next).batch(),
        .next_pack = for_host || leaves_unscaled ? 1 : pack_streams(batched(next).batch()),
        .curve = static_cast<cl_int>(curve),
        .low = low,
        .high = high,
        .warmed_floats = for_host ? 0 : weights_->warmed_floats(next),
        .next_reciprocal = for_host ? 0 : rounding_factor(stack_.layer(next).matrix),
        .scales_at = scales_at(call)};
    Kernel kernel(lane_.runtime, layer_program(lane_.runtime, *weights_, shape),
                  tiling.kernel_name(shape));
    kernel.set_arguments(
        layer.image, between_[call % 2], leaves_unscaled ? unscaled_ : between_[1 - call % 2],
        weights_->of_call(next).image, cl::Local(tiling.local_bytes(shape)), argument);
    kernel.set_size(tiling.groups(shape), tiling.group_size());
    return kernel;
  }

  // Of one launch among others that follow it at once.
  [[nodiscard]] double launch_us(const Kernel& kernel) const {
    const auto burst_us = [&](int launches) {
      const Stopwatch watch;
      for (int i = 0; i < launches; ++i) kernel.enqueue();
      lane_.runtime.finish();
      return watch.elapsed_us();
    };
    const double single_us = typical_call_us([&] { burst_us(1); }, 1, 0);
    const auto launches = static_cast<int>(std::min(16.0, 400 / single_us));
    return launches < 2 ? single_us : burst_us(launches) / launches;
  }

  [[nodiscard]] LayerTiling fastest_tiling(std::size_t call) const {
    // A CPU device says nothing of a GPU, and would spend a run's time here.
    const bool is_cpu = lane_.runtime.info().type == "cpu";
    const std::vector<LayerTiling> tilings = layer_tilings(batched(call), lane_.runtime.info());
    const auto trial_us = [&](std::size_t i) {
      const Kernel kernel =
          kernel_of(call, tilings[i], call + 1 == stack_.calls() ? stack_.last_floats() : 0);
      if (std::cmp_less(kernel.largest_group(), tilings[i].group_size())) return cannot_run;
      return is_cpu ? 1 : launch_us(kernel);
    };
    const TuningEffort effort{.most_candidates = is_cpu ? 1U : 12U,
                              .budget_us = 5e3,
                              .last_is_fallback = true,
                              .rounds = 2};
    return tilings[fastest_candidate(tilings.size(), trial_us, effort)];
  }

  std::shared_ptr<const ChainWeights> weights_;
  const Stack& stack_;
  Lane lane_;
  std::array<cl::Buffer, 2> between_;
  std::map<Shape, LayerTiling> tilings_;
  cl::Buffer unscaled_;
  // Of each call: the kernel that brings its input in, if it needs one, and its product.
  std::vector<std::vector<Kernel>> launches_;
};

}  // namespace

std::unique_ptr<NetworkExecutor> make_chain(const Stack& stack, int streams, Runtime& runtime,
                                            const ChainChoices& choices) {
  const auto weights = std::make_shared<const ChainWeights>(stack, runtime);
  const int lanes = choices.lanes.value_or(useful_lanes(stack, streams, stack.calls()));
  const auto make_kernels = [&](const Lane& lane) {
    return std::make_unique<ChainKernels>(weights, lane, choices);
  };
  // A few rows that are repeated would cross the bus word by word.
  const bool scatters = stack.last_floats() < std::min<std::int64_t>(16, stack.output_floats()) &&
                        streams * stack.output_floats() > 2048;
  return make_lanes(stack, streams, lanes, runtime, make_kernels, scatters);
}

CatalogEntry chain_entry() {
  const auto make = [](const Stack& stack, const Case& id, const DevicePtr& device) {
    return make_chain(stack, id.streams, runtime_of(device));
  };
  return {.operation = Operation::network,
          .path = "cl_chain",
          .make = make,
          .formats = every_format,
          .refuses = device_network_skip_reason};
}

}  // namespace breakeven::opencl
