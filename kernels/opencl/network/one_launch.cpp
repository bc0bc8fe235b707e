#include "kernels/opencl/network/one_launch.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/matrix.h"
#include "kernels/offload.h"
#include "kernels/opencl/network/calls.h"
#include "kernels/opencl/network/lanes.h"
#include "kernels/opencl/runtime/kernel.h"
#include "kernels/opencl/runtime/measured.h"

namespace breakeven::opencl {
namespace {

bool has_quantised_layer(const Workload& workload) {
  return std::ranges::any_of(workload.formats(), &WeightFormat::is_quantised);
}

cl::Program fused_program(Runtime& runtime, const PackedWeights& weights, const FusedGroup& group) {
  const int side_by_side =
      has_quantised_layer(weights.stack.workload()) ? std::min(group.streams, 4) : group.streams;
  std::string options = fmt::format("-DSTREAMS={} -DPACKS={} -DAHEAD={}", side_by_side,
                                    group.streams / side_by_side, group.ahead);
  if (group.most_registers != 0) {
    options += fmt::format(" -cl-nv-maxrregcount={}", group.most_registers);
  }
  return weights.program(runtime, {}, "network_multiply.cl", "network_fused.cl", options);
}

class FusedKernels final : public LaneKernels {
 public:
  FusedKernels(std::shared_ptr<const PackedWeights> weights, const Lane& lane,
               const FusedGroup& group, const cl::Program& program)
      : weights_(std::move(weights)),
        lane_(lane),
        whole_(lane.runtime, program, "run_calls"),
        single_(lane.runtime, program, "run_calls") {
    const Stack& stack = weights_->stack;
    const auto size = static_cast<int>(std::min<std::size_t>(group.size, whole_.largest_group()));
    const std::int64_t element_bytes = group.streams * std::int64_t{sizeof(float)};
    std::int64_t input_room = 0;
    std::int64_t ranges = 0;
    for (const NetworkLayer& layer : stack.layers) {
      const Shape& shape = layer.matrix.shape;
      input_room = std::max(input_room, std::int64_t{shape.blocks_across()} * shape.batch());
      if (finds_range(layer.matrix)) ranges = std::max<std::int64_t>(ranges, shape.batch());
    }
    // A call's ranges are still read while the next one's are found, so two sets take turns.
    input_room += 2 * ranges;
    const std::int64_t most_parts =
        usable_local_bytes(lane.runtime.info()) / element_bytes - input_room;

    std::vector<DeviceCall> calls;
    std::int64_t parts_room = 0;
    for (std::size_t call = 0; call < stack.calls(); ++call) {
      const Shape& shape = stack.shape(call);
      const auto quads = static_cast<std::int64_t>(divide_up(shape.rows(), 4)) * shape.batch();
      // The slices of a sum are added one after another, so there are no more than it has steps in
      // each.
      const auto balanced =
          static_cast<std::int64_t>(std::sqrt(shape.blocks_across() * shape.density()));
      const std::int64_t slices =
          std::max<std::int64_t>(1, std::min({size / quads, most_parts / (4 * quads), balanced}));
      parts_room = std::max(parts_room, 4 * quads * slices);
      calls.push_back(weights_->described(call, static_cast<cl_int>(slices)));
      if (!finds_range(stack.layer(call).matrix)) continue;
      calls.back().ranges_at =
          static_cast<cl_int>(input_room - (call % 2 == 0 ? ranges : 2 * ranges));
    }
    if (parts_room > most_parts) throw DeviceError("the layers' ranges do not fit local memory");
    calls_ = lane.runtime.constant_buffer(calls);
    for (Kernel* kernel : {&whole_, &single_}) {
      kernel->set_arguments(
          weights_->buffer, calls_, lane.x, lane.out,
          cl::Local((input_room + parts_room) * element_bytes), static_cast<cl_int>(input_room),
          lane.streams, cl_int{0}, static_cast<cl_int>(stack.calls() - 1),
          static_cast<cl_int>(stack.input_floats()), static_cast<cl_int>(stack.output_floats()));
      kernel->set_size(divide_up(lane.streams, group.streams), size);
    }
  }

  void enqueue_all() override { whole_.enqueue(); }

  void enqueue_one(std::size_t call, const cl::Buffer& seen,
                   const cl::Buffer& seen_before) override {
    const Stack& stack = weights_->stack;
    const auto index = static_cast<cl_int>(call);
    single_.set_from(x_argument, call == 0 ? lane_.x.buffer() : seen_before, seen);
    single_.set_from(first_argument, index, index,
                     static_cast<cl_int>(call == 0 ? stack.input_floats()
                                                   : stack.shape(call - 1).output_floats()),
                     static_cast<cl_int>(stack.shape(call).output_floats()));
    single_.enqueue();
  }

 private:
  static constexpr cl_uint x_argument = 2;
  static constexpr cl_uint first_argument = 7;

  std::shared_ptr<const PackedWeights> weights_;
  Lane lane_;
  cl::Buffer calls_;
  Kernel whole_;
  Kernel single_;
};

// A CPU's driver takes seconds to compile each group, and longer for many dot products.
FusedGroup cpu_group(const Workload& workload) {
  return {1, 16, has_quantised_layer(workload) ? 2 : 8};
}

// About those of one work-item of that group.
double cpu_loop_iterations(const Workload& workload) {
  const FusedGroup group = cpu_group(workload);
  double iterations = 0;
  for (const Step& step : workload.steps) {
    const Shape& shape = step.shape;
    const double calls = step.calls;
    const double weights_each = 4.0 * group.size * group.ahead * shape.format().block_cols;
    iterations +=
        (static_cast<double>(shape.nonzeros()) * shape.batch() / weights_each + 16) * calls;
  }
  return iterations;
}

// A group of more streams reads the weights less often, but takes longer. So it can win only where
// the smaller groups outnumber the compute units.
std::vector<FusedGroup> fused_groups(const Workload& workload, int streams, Runtime& runtime) {
  const DeviceInfo& device = runtime.info();
  if (device.type == "cpu") return {cpu_group(workload)};
  const int units = streams > 1 ? full_units(runtime) : 1;
  const std::int64_t room = device.local_memory_bytes / fused_local_bytes(workload);
  std::vector<FusedGroup> groups;
  if (streams <= 4 * units || room < 4) groups.push_back({1, 256, 16});
  if (streams > units && room >= 4) groups.push_back({4, 256, 8});
  if (streams <= 8 * units) {
    if (streams > 4 * units && room >= 8) groups.push_back({8, 256, 8});
    return groups;
  }
  // With several groups on each unit, smaller ones idle less at their barriers and in short layers.
  // The cap lets five of them share one of NVIDIA's units.
  const int registers =
      has_quantised_layer(workload) && device.has_extension("cl_nv_compiler_options") ? 96 : 0;
  if (room >= 4) groups.push_back({4, 128, 8});
  if (room >= 8) groups.insert(groups.end(), {{8, 256, 4, registers}, {8, 128, 4, registers}});
  return groups;
}

SkipReason fused_network_skip_reason(const Case& id, const DeviceInfo* device) {
  const Workload& workload = *id.network.workload;
  if (SkipReason reason = device_network_skip_reason(id, device); !reason.empty()) return reason;
  if (fused_local_bytes(workload) > device->local_memory_bytes) {
    return fmt::format(
        "its layers need {} bytes of local memory for one stream, over the device's limit of {}",
        fused_local_bytes(workload), device->local_memory_bytes);
  }
  if (cpu_loop_iterations(workload) > static_cast<double>(most_loop_iterations(*device))) {
    return "the driver would end the kernel's loops before the last layer";
  }
  std::int64_t floats = 0;
  for (const Step& layer : workload.steps) floats += image_layout(layer.shape).floats;
  return memory_skip_reason({floats * std::int64_t{sizeof(float)}}, *device);
}

}  // namespace

std::unique_ptr<NetworkExecutor> make_fused_network(const Stack& stack, int streams,
                                                    Runtime& runtime,
                                                    const std::optional<FusedGroup>& group,
                                                    int cores) {
  const auto weights =
      std::make_shared<const PackedWeights>(stack, WeightOrder::step_by_step, runtime);
  const std::vector<FusedGroup> groups =
      group ? std::vector{*group} : fused_groups(stack.workload(), streams, runtime);
  const auto make = [&](std::size_t i) {
    const cl::Program program = fused_program(runtime, *weights, groups[i]);
    return make_lanes(stack, streams, {.lanes = useful_lanes(stack, streams, 1), .cores = cores},
                      runtime, [&](const Lane& lane) {
                        return std::make_unique<FusedKernels>(weights, lane, groups[i], program);
                      });
  };
  return fastest_network(stack, streams, groups.size(), make, {.rounds = 2});
}

CatalogEntry fused_network_entry() {
  const auto make = [](const Stack& stack, const Case& id, const DevicePtr& device) {
    return make_fused_network(stack, id.streams, runtime_of(device), {}, id.cores);
  };
  return {.operation = Operation::network,
          .path = "cl_fused",
          .make = make,
          .formats = every_format,
          .refuses = fused_network_skip_reason};
}

}  // namespace breakeven::opencl
