#include "kernels/opencl/network/chain.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>
#include <utility>

#include "kernels/matrix.h"
#include "kernels/offload.h"
#include "kernels/opencl/formats.h"
#include "kernels/opencl/network/lanes.h"
#include "kernels/problem.h"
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
  bool joins;
  cl::Buffer image;
  ImageLayout layout{};
  cl_int warmed_floats = 0;
};

// What all lanes share. The layers that join a cooperative launch are not here.
struct ChainWeights {
  ChainWeights(const Stack& of, Runtime& runtime, const std::function<bool(const Shape&)>& joins)
      : stack(of) {
    const Workload workload = stack.workload();
    // A small network is in a GPU's L2 cache already. Of a large layer only a part is fetched, so
    // as not to push out the one that is running.
    constexpr double cached_bytes = 8e6;
    constexpr std::int64_t most_floats = 3 << 20;
    const bool gains = runtime.info().type != "cpu" && workload.weight_bytes() > cached_bytes;
    for (const NetworkLayer& layer : stack.layers) {
      DeviceLayer& kept = layers.emplace_back(DeviceLayer{.joins = joins(layer.matrix.shape)});
      if (kept.joins) continue;
      kept.image = runtime.constant_buffer(layer_image(layer, WeightOrder::quad_by_quad));
      kept.layout = image_layout(layer.matrix);
      kept.warmed_floats =
          gains ? static_cast<cl_int>(std::min(most_floats, kept.layout.floats)) : 0;
    }
    for (const WeightFormat* format : workload.formats()) {
      rounding = joined({rounding, rounding_sources(*format)});
    }
  }

  [[nodiscard]] const DeviceLayer& of_call(std::size_t call) const {
    return layers[stack.order[call]];
  }

  Stack stack;
  std::vector<DeviceLayer> layers;
  Sources rounding;  // for the inputs of all its layers
};

bool takes_tiles(Runtime& runtime, const Shape& shape) {
  return shape.format().is_quantised && shape.batch() > 1 && has_int8_tiles(runtime);
}

cl::Program layer_program(Runtime& runtime, const ChainWeights& weights, const Shape& shape) {
  // A quantised format brings its own, and so has one program for all networks.
  const Sources rounding = shape.format().is_quantised ? Sources{} : weights.rounding;
  return runtime.program(joined({{"inline.cl", "network_response.cl"},
                                 rounding,
                                 format_sources(runtime, shape.format()),
                                 takes_tiles(runtime, shape) ? Sources{tile_file} : Sources{},
                                 {"network_layer.cl"}}),
                         fmt::format("-DSTREAMS={} -DPTX={:d}", pack_streams(shape.batch()),
                                     takes_ptx(runtime.info())));
}

class ChainKernels final : public LaneKernels {
 public:
  ChainKernels(std::shared_ptr<const ChainWeights> weights, const Lane& lane,
               const ChainChoices& choices)
      : weights_(std::move(weights)), stack_(weights_->stack), lane_(lane) {
    make_buffers();
    if (choices.cooperation)
      cooperative_.emplace(stack_, lane.streams, lane.runtime, lane.mode, *choices.cooperation);
    for (std::size_t call = 0; call < stack_.calls(); ++call) {
      const Shape shape = batched(call);
      if (joins(call) || tilings_.contains(shape)) continue;
      tilings_[shape] = choices.tiling ? choices.tiling(shape)
                                       : lane.runtime.remember("tiling " + shape.text(), [&] {
                                           return fastest_tiling(call);
                                         });
    }

    // One kernel serves a layer, its neighbours and its input buffer, however often that is called.
    std::map<std::tuple<int, int, int, std::size_t>, std::vector<Kernel>> made;
    for (std::size_t call = 0; call < stack_.calls(); ++call) {
      const bool is_last = call + 1 == stack_.calls();
      std::vector<Kernel>& kernels =
          made[{call == 0 ? -1 : stack_.order[call - 1], stack_.order[call],
                is_last ? -1 : stack_.order[call + 1], call % 2}];
      if (kernels.empty() && !joins(call)) {
        if (plain_floats(call) != 0) kernels.push_back(entry_of(call));
        kernels.push_back(
            kernel_of(call, tilings_.at(batched(call)), is_last ? stack_.output_floats() : 0));
        if (is_last) kernels.back().set(out_argument, lane.out);
      }
      launches_.push_back(kernels);
    }
  }

  void enqueue_all() override {
    for (int call = 0, first = 0; call < std::ssize(launches_); ++call) {
      for (const Kernel& kernel : launches_[call]) kernel.enqueue();
      if (joins(call) && joins(call + 1)) continue;
      if (joins(call))
        cooperative_->enqueue(first, call, plain_input(first), plain_input(call + 1));
      first = call + 1;
    }
    if (cooperative_) cooperative_->end_pass();
  }

  bool check_pass() override { return !cooperative_ || cooperative_->check_pass(); }

  void enqueue_one(std::size_t call, const cl::Buffer& seen,
                   const cl::Buffer& /*seen_before*/) override {
    const std::int64_t length = stack_.shape(call).output_floats();
    const bool is_last = call + 1 == stack_.calls();
    if (joins(call)) {
      const auto at = static_cast<int>(call);
      cooperative_->enqueue_apart(at, at, plain_input(call), {seen, length});
      if (!is_last && !joins(call + 1))
        cooperative_->enqueue_apart(at, at, {}, plain_input(call + 1));
      return;
    }
    if (launches_[call].size() > 1) launches_[call].front().enqueue();
    Kernel showing = kernel_of(call, tilings_.at(batched(call)), length);
    showing.set(out_argument, seen);
    showing.enqueue();
    if (!is_last) launches_[call].back().enqueue();
  }

 private:
  static constexpr cl_uint out_argument = 2;

  [[nodiscard]] bool joins(std::size_t call) const {
    return call < stack_.calls() && weights_->of_call(call).joins;
  }

  [[nodiscard]] Shape batched(std::size_t call) const {
    return stack_.shape(call).with_batch(std::int64_t{stack_.shape(call).batch()} * lane_.streams);
  }

  // The floats of a stream where a call's input comes plain, one stream after another. It is 0
  // where the call before writes it as it is read. Past the last call, they are the host's.
  [[nodiscard]] std::int64_t plain_floats(std::size_t call) const {
    if (call == 0) return stack_.input_floats();
    const std::int64_t wanted = stack_.passed_floats(call - 1);
    if (call == stack_.calls()) return wanted;
    if (joins(call - 1) && joins(call)) return 0;
    if (joins(call - 1) || joins(call) || scales_at(call) != 0) return wanted;
    // A few work-items would repeat a short output of many streams, byte by byte.
    const std::int64_t given = stack_.shape(call - 1).output_floats();
    return 16 * given <= wanted && lane_.streams * wanted >= 1 << 19 ? given : 0;
  }

  [[nodiscard]] StreamFloats plain_input(std::size_t call) const {
    if (call == stack_.calls()) return {lane_.out.buffer(), plain_floats(call)};
    return {call == 0 ? lane_.x.buffer() : plain_.at(joins(call) ? 1 : 0), plain_floats(call)};
  }

  // The scales of a call's inputs follow their bytes.
  [[nodiscard]] cl_int scales_at(std::size_t call) const {
    if (!finds_range(stack_.layer(call).matrix)) return 0;
    const Shape shape = batched(call);
    return static_cast<cl_int>(divide_up(shape.batch(), pack_streams(shape.batch()))) *
           shape.blocks_across();
  }

  // It brings plain floats into a call's input.
  [[nodiscard]] Kernel entry_of(std::size_t call) const {
    const Shape shape = batched(call);
    const LayerArgument argument{.cols = shape.cols(),
                                 .batch = shape.batch(),
                                 .items = stack_.shape(call).batch(),
                                 .warmed_floats = weights_->of_call(call).warmed_floats,
                                 .next_reciprocal = rounding_factor(stack_.layer(call).matrix),
                                 .scales_at = scales_at(call),
                                 .uploaded = static_cast<cl_int>(plain_floats(call))};
    Kernel kernel(lane_.runtime, layer_program(lane_.runtime, *weights_, shape),
                  argument.scales_at != 0 ? "enter_scaled" : "enter");
    kernel.set_arguments(plain_input(call).buffer, between_[call % 2],
                         weights_->of_call(call).image, argument);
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
    for (std::size_t call = 1; call < stack_.calls(); ++call) {
      cl::Buffer& buffer = plain_.at(joins(call) ? 1 : 0);
      if (plain_floats(call) != 0 && buffer() == nullptr) buffer = lane_.runtime.new_buffer(bytes);
    }
    for (cl::Buffer& buffer : between_) {
      buffer = lane_.runtime.new_buffer(bytes);
      lane_.runtime.zero(buffer, bytes);
    }
  }

  // It writes the next call's input or else, stream after stream, its own output repeated or cut to
  // `download` floats.
  [[nodiscard]] Kernel kernel_of(std::size_t call, const LayerTiling& tiling,
                                 std::int64_t download) const {
    const Shape shape = batched(call);
    const DeviceLayer& layer = weights_->of_call(call);
    const std::size_t next = download != 0 ? call : call + 1;
    const std::int64_t plain = download != 0 ? download : plain_floats(next);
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
        .next_cols = plain != 0 ? static_cast<cl_int>(plain) : stack_.shape(next).cols(),
        .next_items = plain != 0 ? 1 : stack_.shape(next).batch(),
        .next_pack = plain != 0 ? 1 : pack_streams(batched(next).batch()),
        .curve = static_cast<cl_int>(curve),
        .low = low,
        .high = high,
        .warmed_floats = plain != 0 ? 0 : weights_->of_call(next).warmed_floats,
        .next_reciprocal = plain != 0 ? 0 : rounding_factor(stack_.layer(next).matrix),
        .scales_at = scales_at(call)};
    Kernel kernel(lane_.runtime, layer_program(lane_.runtime, *weights_, shape),
                  tiling.kernel_name(shape));
    kernel.set_arguments(
        layer.image, between_[call % 2],
        plain != 0 && download == 0 ? plain_input(next).buffer : between_[1 - call % 2],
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
    std::vector<LayerTiling> tilings = layer_tilings(batched(call), lane_.runtime.info());
    if (!stack_.shape(call).is_sparse() && takes_tiles(lane_.runtime, batched(call)))
      tilings.insert(tilings.begin(), {.tiles = true});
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
  // For calls with a launch of their own, and for those that join one.
  std::array<cl::Buffer, 2> plain_;
  std::optional<CooperativeCalls> cooperative_;
  // Of each call: the kernel that brings its input in, if it needs one, and its product.
  std::vector<std::vector<Kernel>> launches_;
};

// OpenCL does not promise that work-groups see each other's words. So a pass in which they wait
// for them must give the bits of one with a stop after each layer.
void prove_cooperation(NetworkExecutor& executor, const Stack& stack, int streams) {
  Random random(4);
  const Floats x = random_floats(streams * stack.input_floats(), random);
  Floats safe(streams * stack.output_floats());
  Floats shared(safe.size());
  executor.observe(x.data(), [&](std::size_t call, const float* out) {
    if (call + 1 == stack.calls())
      fit_streams(safe.data(), stack.output_floats(), out, stack.last_floats(), streams);
  });
  executor.run(shared.data(), Floats(x.size()).data());  // A stale word would now be wrong.
  executor.run(shared.data(), x.data());
  if (std::memcmp(safe.data(), shared.data(), safe.size() * sizeof(float)) != 0)
    throw DeviceError("the device's work-groups do not see each other's results within a launch");
}

SkipReason cooperative_skip_reason(const Case& id, const DeviceInfo* device) {
  if (SkipReason reason = device_network_skip_reason(id, device); !reason.empty()) return reason;
  std::int64_t floats = 0;
  for (const Step& step : id.network.workload->steps) {
    if (joins_launch(step.shape, id.streams)) floats += image_layout(step.shape).floats;
  }
  if (floats == 0) {
    return fmt::format("no layer has at most {} vectors in all, and at most {} inputs for a stream",
                       most_joined_batch, most_joined_floats);
  }
  if (is_llvmpipe(*device)) return "the driver would end the kernel's loops before the last layer";
  return memory_skip_reason({floats * std::int64_t{sizeof(float)}}, *device);
}

}  // namespace

std::unique_ptr<NetworkExecutor> make_chain(const Stack& stack, int streams, Runtime& runtime,
                                            ChainChoices choices) {
  const auto joins = [&](const Shape& shape) {
    return choices.cooperation && joins_launch(shape, streams);
  };
  const auto weights = std::make_shared<const ChainWeights>(stack, runtime, joins);
  if (std::ranges::none_of(weights->layers, &DeviceLayer::joins)) choices.cooperation.reset();
  // A copy fills the bus better than a kernel's writes, most of all for a few rows that are
  // repeated.
  const bool scatters = stack.last_floats() < std::min<std::int64_t>(16, stack.output_floats());
  const bool copies = streams * stack.output_floats() > (scatters ? 2048 : 1 << 19);
  const int lanes = choices.lanes.value_or(useful_lanes(stack, streams, stack.calls()));
  auto chain = make_lanes(
      stack, streams, {choices.cooperation ? 1 : lanes, copies, choices.cores}, runtime,
      [&](const Lane& lane) { return std::make_unique<ChainKernels>(weights, lane, choices); });
  if (choices.cooperation) prove_cooperation(*chain, stack, streams);
  return chain;
}

CatalogEntry chain_entry(bool cooperates) {
  const auto make = [cooperates](const Stack& stack, const Case& id, const DevicePtr& device) {
    ChainChoices choices{.cores = id.cores};
    if (cooperates) choices.cooperation.emplace();
    return make_chain(stack, id.streams, runtime_of(device), choices);
  };
  return {.operation = Operation::network,
          .path = cooperates ? "cl_cooperative" : "cl_chain",
          .make = make,
          .formats = every_format,
          .refuses = cooperates ? cooperative_skip_reason : device_network_skip_reason};
}

}  // namespace breakeven::opencl
