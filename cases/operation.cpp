#include "cases/operation.h"

#include <algorithm>
#include <cmath>

#include "cases/lpcnet.h"
#include "cases/paths.h"
#include "cases/workload.h"

namespace breakeven {
namespace {

constexpr double executor_bytes = 256 << 10;

double bytes_of_floats(std::int64_t count) { return static_cast<double>(count) * sizeof(float); }

Work product_work(const Case& id) {
  const Shape& shape = *id.shape;
  const double multiply_adds = static_cast<double>(shape.nonzeros()) * shape.batch();
  const std::int64_t indices = shape.is_sparse() ? shape.blocks() + shape.groups() : 0;
  const std::int64_t weights = std::min(shape.weight_floats(), shape.nonzeros());
  return {.multiply_adds = multiply_adds,
          .bytes = static_cast<double>(weights * shape.format().bytes) +
                   bytes_of_floats(indices + shape.input_floats() + 2 * shape.output_floats()),
          .size = multiply_adds};
}

// All paths share the weights, two inputs, and a reference of two doubles.
Footprint product_footprint(const Case& id) {
  const Shape& shape = *id.shape;
  const int held = id.weights == Weights::each_call ? 2 : 1;
  const double vectors = bytes_of_floats(shape.input_floats() + shape.output_floats());
  const auto weights = static_cast<double>(shape.weight_bytes());
  // One core reads the trial's copy as it is. Threads, devices and AMX make a further one.
  const PathTraits traits = id.working_set != 0 ? traits_of(id.path) : PathTraits{};
  const bool packs = shape.format().is_quantised && shape.batch() > 1;
  const double each_copy = weights * (traits.device || traits.threaded || packs ? 1 + held : 1) +
                           (traits.device ? executor_bytes + 2 * vectors : 0);
  return {weights + bytes_of_floats(2 * shape.input_floats() + 5 * shape.output_floats()),
          executor_bytes + held * weights + 4 * vectors +
              static_cast<double>(weight_copies(id) - 1) * each_copy};
}

Work network_work(const Case& id) {
  const Workload& workload = *id.network.workload;
  const double multiply_adds = workload.multiply_adds() * id.streams;
  return {.multiply_adds = multiply_adds,
          .bytes = workload.weight_bytes(),
          .real_time_seconds = id.streams * workload.period_us * 1e-6,
          .size = multiply_adds};
}

// All paths share the weights. An offload or a threaded path has a copy, and call by call it has
// buffers for each layer, on both sides.
Footprint network_footprint(const Case& id) {
  const Workload& workload = *id.network.workload;
  const Approach approach = approach_of(traits_of(id.path));
  double each_stream = 8 * bytes_of_floats(workload.widest_floats());
  if (approach == Approach::call_by_call) {
    for (const Step& layer : workload.steps) {
      each_stream += 2 * bytes_of_floats(layer.shape.input_floats() + layer.shape.output_floats());
    }
  }
  const bool packs = std::ranges::any_of(workload.steps, [&](const Step& layer) {
    return layer.shape.format().is_quantised && std::max(id.streams, layer.shape.batch()) > 1;
  });
  const bool copies = approach != Approach::cpu || traits_of(id.path).threaded || packs;
  const double copy = copies ? workload.weight_bytes() : 0;
  return {workload.weight_bytes(), executor_bytes + copy + each_stream * id.streams};
}

}  // namespace

std::int64_t weight_copies(const Case& id) {
  const double each = std::max(1.0, static_cast<double>(id.shape->weight_bytes()));
  return std::max(1LL, std::llround(static_cast<double>(id.working_set) / each));
}

Work work_of(const Case& id) {
  if (id.shape) return product_work(id);
  if (id.network.workload) return network_work(id);
  if (id.operation == Operation::user) return {.size = static_cast<double>(id.user.n)};
  if (id.operation == Operation::lpcnet_frame) {
    static const double each_frame = lpcnet_workload().multiply_adds();
    return {.multiply_adds = each_frame * id.streams,
            .real_time_seconds = id.streams * lpcnet_frame_us * 1e-6,
            .size = static_cast<double>(id.streams),
            .seconds_each = 2e-3};
  }
  const auto bytes = static_cast<double>(id.bytes);
  const bool moves = id.operation == Operation::transfer || id.operation == Operation::read_memory;
  return {.bytes = moves ? bytes : 0, .size = std::max(1.0, bytes)};
}

Footprint footprint_of(const Case& id) {
  if (id.shape) return product_footprint(id);
  if (id.network.workload) return network_footprint(id);
  if (id.operation == Operation::user) {
    // All paths share the starting values, the results and a copy that a check works on. An offload
    // has its arrays in ordinary memory, in the driver's and on the device.
    const auto bytes = static_cast<double>(id.user.bytes);
    return {3 * bytes, executor_bytes + (is_offload(id.path) ? 3 : 1) * bytes};
  }
  constexpr double lpcnet_bytes = 16 << 20;
  constexpr double stream_bytes = 40 << 10;
  if (id.operation == Operation::lpcnet_frame)
    return {.own = lpcnet_bytes + stream_bytes * id.streams};
  const bool crosses = id.operation == Operation::transfer || id.operation == Operation::sharing;
  return {.own = executor_bytes + (crosses ? 3 : 2) * static_cast<double>(id.bytes)};
}

std::vector<const WeightFormat*> formats_of(const Case& id) {
  if (id.shape) return {&id.shape->format()};
  return id.network.workload ? id.network.workload->formats() : std::vector<const WeightFormat*>{};
}

}  // namespace breakeven
