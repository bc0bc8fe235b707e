#include "cases/operation.h"

#include <algorithm>
#include <cmath>

#include "breakeven/workload.h"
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
  // One core reads the trial's copy as it is. Threads and devices make a further one.
  const PathTraits traits = id.working_set != 0 ? traits_of(id.path) : PathTraits{};
  const double each_copy = weights * (traits.device || traits.threaded ? 1 + held : 1) +
                           (traits.device ? executor_bytes + 2 * vectors : 0);
  return {weights + bytes_of_floats(2 * shape.input_floats() + 5 * shape.output_floats()),
          executor_bytes + held * weights + 4 * vectors +
              static_cast<double>(weight_copies(id) - 1) * each_copy};
}

Work frame_work(const Case& id) {
  static const double each_frame = lpcnet_workload().multiply_adds();
  const double seconds = id.streams * lpcnet_frame_us * 1e-6;
  return {.multiply_adds = each_frame * id.streams,
          .real_time_seconds = seconds,
          .size = static_cast<double>(id.streams),
          .seconds_each = 2e-3};
}

Footprint frame_footprint(const Case& id) {
  constexpr double network = 16 << 20;
  constexpr double each_stream = 40 << 10;
  return {.own = network + each_stream * id.streams};
}

Work network_work(const Case& id) {
  if (!id.network.workload) return {};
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
  if (!id.network.workload) return {};
  const Workload& workload = *id.network.workload;
  const Approach approach = approach_of(traits_of(id.path));
  double each_stream = 8 * bytes_of_floats(workload.widest_floats());
  if (approach == Approach::call_by_call) {
    for (const Step& layer : workload.steps) {
      each_stream += 2 * bytes_of_floats(layer.shape.input_floats() + layer.shape.output_floats());
    }
  }
  const double copy =
      approach == Approach::cpu && !traits_of(id.path).threaded ? 0 : workload.weight_bytes();
  return {workload.weight_bytes(), executor_bytes + copy + each_stream * id.streams};
}

Work user_work(const Case& id) { return {.size = static_cast<double>(id.user.n)}; }

// All paths share the starting values, the results and a copy that a check works on. An offload has
// its arrays in ordinary memory, in the driver's and on the device.
Footprint user_footprint(const Case& id) {
  const auto bytes = static_cast<double>(id.user.bytes);
  return {3 * bytes, executor_bytes + (is_offload(id.path) ? 3 : 1) * bytes};
}

template <bool moves_them>
Work buffer_work(const Case& id) {
  const auto bytes = static_cast<double>(id.bytes);
  return {.bytes = moves_them ? bytes : 0, .size = std::max(1.0, bytes)};
}

template <int copies>
Footprint buffer_footprint(const Case& id) {
  return {.own = executor_bytes + copies * static_cast<double>(id.bytes)};
}

}  // namespace

std::int64_t weight_copies(const Case& id) {
  const double each = std::max(1.0, static_cast<double>(id.shape->weight_bytes()));
  return std::max(1LL, std::llround(static_cast<double>(id.working_set) / each));
}

const std::vector<OperationTraits>& operations() {
  using namespace axis;
  static const std::vector<OperationTraits> all = {
      {Operation::dense,
       "sgemv_accum16",
       {rows, cols, stride, batch, weights},
       product_work,
       product_footprint},
      {Operation::sparse,
       "sparse_sgemv_accum16",
       {rows, cols, density, batch, weights},
       product_work,
       product_footprint},
      {Operation::lpcnet_frame, "lpcnet_frame", {streams}, frame_work, frame_footprint},
      {Operation::transfer, "transfer", {direction, bytes}, buffer_work<true>, buffer_footprint<3>},
      {Operation::launch, "launch", {}, buffer_work<false>, buffer_footprint<0>},
      {Operation::sharing, "sharing", {bytes}, buffer_work<false>, buffer_footprint<3>},
      {Operation::read_memory, "read_memory", {bytes}, buffer_work<true>, buffer_footprint<2>},
      {Operation::network, "network", {workload, streams}, network_work, network_footprint},
      {Operation::user, "user", {kernel, n}, user_work, user_footprint},
      {Operation::relu, "relu", {bytes}, buffer_work<false>, buffer_footprint<2>},
      {Operation::sigmoid, "sigmoid", {bytes}, buffer_work<false>, buffer_footprint<2>},
      {Operation::multiply_add, "multiply_add", {bytes}, buffer_work<false>, buffer_footprint<2>},
      {Operation::dense,
       "sgemv_accum8x4",
       {rows, dense_cols, batch, weights},
       product_work,
       product_footprint,
       "int8"},
      {Operation::sparse,
       "sparse_sgemv_accum8x4",
       {rows, cols, density, batch, weights},
       product_work,
       product_footprint,
       "int8"},
  };
  return all;
}

const OperationTraits& traits_of(const Case& id) {
  const auto own = std::ranges::find_if(operations(), [&](const OperationTraits& each) {
    return each.operation == id.operation && id.shape && each.format == id.shape->format().name;
  });
  return own != operations().end() ? *own : traits_of(id.operation);
}

std::vector<const WeightFormat*> formats_of(const Case& id) {
  if (id.shape) return {&id.shape->format()};
  return id.network.workload ? id.network.workload->formats() : std::vector<const WeightFormat*>{};
}

}  // namespace breakeven
