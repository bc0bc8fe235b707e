#include "kernels/opencl/matvec/product.h"

#include <fmt/format.h>

#include "kernels/autotuner.h"
#include "kernels/offload.h"
#include "kernels/opencl/formats.h"
#include "kernels/opencl/runtime/measured.h"

namespace breakeven::opencl {
namespace {

// The kernels of one product in their order, and the device memory between them.
struct KernelChain {
  Runtime& runtime;
  Shape shape;
  std::vector<Kernel> kernels;
  std::vector<cl::Buffer> scratch;

  void operator()() const {
    for (const Kernel& kernel : kernels) kernel.enqueue();
  }

  cl::Buffer new_scratch(std::size_t bytes) {
    return scratch.emplace_back(runtime.new_buffer(bytes));
  }

  void append(const char* name, std::size_t elements, const auto&... arguments) {
    kernels.emplace_back(runtime, product_program(runtime, shape.format()), name)
        .cover(elements, arguments...);
  }

  cl::Buffer copied_near(const SharedBuffer& far) {
    const cl_ulong quads = divide_up(far.bytes(), sizeof(cl_float4));
    // One more, since kernels load four floats at the last element.
    cl::Buffer near = new_scratch((quads + 1) * sizeof(cl_float4));
    append("copy_near", quads, far, near, quads);
    return near;
  }

  cl::Buffer rounded_to_bytes(const SharedBuffer& x) {
    cl::Buffer bytes = new_scratch(quantised_input_bytes(shape));
    runtime.zero(bytes, quantised_input_bytes(shape));
    const cl_ulong floats = shape.input_floats();
    append("round_inputs", divide_up(floats, 4), x, bytes, floats, shape.cols());
    return bytes;
  }
};

Kernel product_kernel(Runtime& runtime, const Operands& operands, const LaunchShape& launch) {
  const Shape& shape = operands.shape;
  const char* layout = layout_name(shape);
  if (launch.is_tiled()) {
    return {runtime, product_program(runtime, shape.format(), {"tiled.cl"}),
            fmt::format("{}_{}x{}", layout, launch.tile_rows, launch.tile_streams)};
  }
  std::string kind = std::to_string(launch.tile_streams);
  if (launch.fetch == Fetch::into_local_memory) kind = operands.rounds_x() ? "rounded" : "kept";
  return {runtime, product_program(runtime, shape.format()), fmt::format("{}_{}", layout, kind)};
}

// The device's limits as they hold for this product's kernels.
DeviceInfo limits_for(Runtime& runtime, const Operands& operands) {
  DeviceInfo limits = runtime.info();
  limits.compute_units = full_units(runtime);
  const Kernel plain =
      product_kernel(runtime, operands, {4, block_rows, operands.shape.batch() == 1 ? 1 : 4});
  limits.max_work_group_size = static_cast<std::int64_t>(plain.largest_group());
  return limits;
}

LaunchShape fastest_launch(Runtime& runtime, const Operands& operands) {
  std::vector<LaunchShape> launches;
  for (LaunchShape launch : launch_candidates(operands.shape, limits_for(runtime, operands))) {
    // Rounding in the product's own kernel saves a launch, wherever the floats are.
    if (!operands.x_is_far && !operands.rounds_x()) {
      launches.push_back(launch);
      continue;
    }
    for (const Fetch fetch :
         fetch_candidates(launch, operands.shape, operands.weights_are_far, runtime.info())) {
      // The kernel that rounds them brings them onto the device in either case.
      if (fetch == Fetch::directly && operands.rounds_x() && !operands.weights_are_far) continue;
      launch.fetch = fetch;
      launches.push_back(launch);
    }
  }
  launches.push_back({4, block_rows, 1, 1, Fetch::onto_device});  // Fits any device.
  const auto trial_us = [&](std::size_t i) {
    const Product product = product_with(runtime, operands, launches[i]);
    const auto round_trip = [&] {
      product();
      runtime.finish();
    };
    return product ? typical_call_us(round_trip, 5, 500) : cannot_run;
  };
  // A CPU device says nothing of a GPU, and would spend a run's time here.
  const bool is_cpu = runtime.info().type == "cpu";
  const TuningEffort effort{
      .budget_us = is_cpu ? 300.0 : 8000.0, .last_is_fallback = true, .rounds = is_cpu ? 1 : 3};
  return launches[fastest_candidate(launches.size(), trial_us, effort)];
}

}  // namespace

Product product_with(Runtime& runtime, const Operands& operands, const LaunchShape& launch) {
  const Shape& shape = operands.shape;
  Kernel kernel = product_kernel(runtime, operands, launch);
  if (kernel.largest_group() < static_cast<std::size_t>(launch.group_size)) return {};
  kernel.set_size(launch.groups(shape), launch.group_size);

  KernelChain chain{runtime, shape};
  const auto set_input = [&](cl_uint argument, const SharedBuffer& input, bool is_far) {
    const bool is_copied = is_far && launch.fetch == Fetch::onto_device;
    is_copied ? kernel.set(argument, chain.copied_near(input)) : kernel.set(argument, input);
  };
  set_input(0, operands.weights, operands.weights_are_far);
  set_input(1, operands.index, operands.weights_are_far && shape.is_sparse());
  if (operands.rounds_x() && launch.fetch != Fetch::into_local_memory) {
    kernel.set(2, chain.rounded_to_bytes(operands.x));
  } else {
    set_input(2, operands.x, operands.x_is_far);
  }

  const bool is_sliced = launch.slices > 1;
  const cl_ulong outputs = shape.output_floats();
  is_sliced ? kernel.set(3, chain.new_scratch(outputs * launch.slices * sizeof(float)))
            : kernel.set(3, operands.out);
  kernel.set_from(4, cl::Local(launch.local_bytes(shape)), shape.rows(), shape.cols(),
                  shape.stride(), shape.batch(), launch.tile_rows / 4, launch.slices,
                  cl_int{operands.accumulate && !is_sliced});
  chain.kernels.push_back(kernel);
  if (is_sliced) {
    chain.append("add_slices", outputs, chain.scratch.back(), operands.out, outputs, launch.slices,
                 cl_int{operands.accumulate});
  }
  return chain;
}

Product tuned_product(Runtime& runtime, const Operands& operands) {
  const std::string key =
      fmt::format("launch {} {} {} {}", operands.shape.text(), operands.x_is_far,
                  operands.weights_are_far, operands.rounds_x());
  const LaunchShape launch =
      runtime.remember(key, [&] { return fastest_launch(runtime, operands); });
  if (Product product = product_with(runtime, operands, launch)) return product;
  throw DeviceError("the device cannot run work-groups of even 4 work-items");
}

cl::Program product_program(Runtime& runtime, const WeightFormat& format, const Sources& more) {
  return runtime.program(
      joined({{"inline.cl"}, format_sources(runtime, format), {"matvec.cl"}, more}));
}

const char* layout_name(const Shape& shape) {
  if (shape.is_sparse()) return "sparse_blocks";
  if (shape.format().is_quantised) return "dense_blocks";
  return shape.stride() % 4 == 0 ? "aligned_columns" : "unaligned_columns";
}

void device_index(const Shape& shape, const int* idx, std::vector<int>& index) {
  index.assign(shape.is_sparse() ? shape.groups() + 1 : 1, 0);
  if (!shape.is_sparse()) return;
  for (int group = 0; group < shape.groups(); ++group) {
    const int count = *idx++;
    index[group + 1] = index[group] + count;
    index.insert(index.end(), idx, idx + count);
    idx += count;
  }
}

}  // namespace breakeven::opencl
