#include "kernels/opencl/network/calls.h"

#include <fmt/format.h>

#include "kernels/matrix.h"
#include "kernels/opencl/formats.h"

namespace breakeven::opencl {
namespace {

int format_number(const WeightFormat& format) {
  return static_cast<int>(&format - weight_formats().data());
}

}  // namespace

PackedWeights::PackedWeights(Stack of, WeightOrder order, Runtime& runtime,
                             const std::function<bool(const Shape&)>& is_wanted)
    : stack(std::move(of)) {
  std::size_t floats = 0;
  for (const NetworkLayer& layer : stack.layers) {
    const bool wanted = !is_wanted || is_wanted(layer.matrix.shape);
    starts.push_back(floats);
    floats += layouts.emplace_back(wanted ? image_layout(layer.matrix) : ImageLayout{}).floats;
  }
  buffer = runtime.new_buffer(floats * sizeof(float), CL_MEM_READ_ONLY);
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (layouts[i].floats == 0) continue;
    const Floats image = layer_image(stack.layers[i], order);
    const std::size_t bytes = image.size() * sizeof(float);
    check(runtime.queue().enqueueWriteBuffer(buffer, CL_TRUE, starts[i] * sizeof(float), bytes,
                                             image.data()),
          "clEnqueueWriteBuffer", bytes);
  }
  runtime.finish();  // Other queues will read it.
}

DeviceCall PackedWeights::described(std::size_t call, int slices) const {
  const Shape& shape = stack.shape(call);
  const ImageLayout& layout = layouts[stack.order[call]];
  const float stated = stated_input_scale(stack.layer(call).matrix);
  const auto [curve, low, high] = response_of(stack.layer(call));
  return {.weights_at = starts[stack.order[call]],
          .bias_at = static_cast<cl_int>(layout.bias_at),
          .index_at = static_cast<cl_int>(layout.index_at),
          .rows = shape.rows(),
          .cols = shape.cols(),
          .items = shape.batch(),
          .slices = slices,
          .passed = static_cast<cl_int>(stack.passed_floats(call)),
          .curve = static_cast<cl_int>(curve),
          .low = low,
          .high = high,
          .format = format_number(shape.format()),
          .is_quantised = shape.format().is_quantised,
          .reciprocal = stated != 0 ? 1 / stated : 1,
          .ranges_at = finds_range(stack.layer(call).matrix)};
}

cl::Program PackedWeights::program(Runtime& runtime, const Sources& start, const char* each,
                                   const char* kernels, const std::string& options) const {
  Sources sources = joined({{"inline.cl", "network_response.cl", "network_call.cl"}, start});
  std::string each_format = "#define EACH_FORMAT(APPLY)";
  const std::vector<const WeightFormat*> formats = stack.workload().formats();
  for (const WeightFormat* format : formats) {
    const int number = format_number(*format);
    sources = joined({sources,
                      {fmt::format("#undef OWN\n#define OWN(name) name##_{}", number)},
                      format_sources(runtime, *format),
                      {each}});
    each_format += fmt::format(" APPLY({})", number);
  }
  return runtime.program(joined({sources, {each_format, kernels}}),
                         fmt::format("{} -DFORMATS={} -DFINDS_RANGES={:d}", options, formats.size(),
                                     stack.finds_ranges()));
}

}  // namespace breakeven::opencl
