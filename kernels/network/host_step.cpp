#include "kernels/network/host_step.h"

#include <algorithm>

#include "kernels/cpu/formats.h"

namespace breakeven {

HostSteps::HostSteps(Stack stack) : stack_(std::move(stack)) {
  for (const NetworkLayer& layer : stack_.layers) {
    kernels_.push_back(&product_kernels(layer.matrix.shape.format()));
  }
  constexpr std::int64_t line_floats = 16;
  for (std::size_t call = 0; call + 1 < stack_.calls(); ++call) {
    const std::int64_t floats =
        std::max(stack_.shape(call).output_floats(), stack_.passed_floats(call));
    // With an odd number of cache lines from stream to stream, they use all sets of a cache.
    out_strides_.push_back(((floats + line_floats - 1) / line_floats | 1) * line_floats);
    buffer_floats_ = std::max(buffer_floats_, out_strides_.back());
  }
  out_strides_.push_back(stack_.output_floats());
}

StepArrays HostSteps::arrays(std::size_t call, const float* x, float* out,
                             std::array<Floats, 2>& buffers) const {
  return {call == 0 ? x : buffers[(call - 1) % 2].data(),
          call == 0 ? stack_.input_floats() : out_strides_[call - 1],
          call + 1 == stack_.calls() ? out : buffers[call % 2].data(), out_strides_[call]};
}

void HostSteps::run(std::size_t call, const Slab& slab, const StepArrays& arrays,
                    std::ptrdiff_t first, int count) const {
  const NetworkLayer& layer = stack_.layer(call);
  const Shape& shape = layer.matrix.shape;
  const float* x = arrays.x + first * arrays.x_stride;
  float* out = arrays.out + first * arrays.out_stride;
  const std::int64_t length = shape.output_floats();
  const auto for_each_run = [&](const auto& function) {
    for (float* stream = out; stream != out + count * arrays.out_stride;
         stream += arrays.out_stride) {
      for (std::int64_t at = slab.first_row; at < length; at += shape.rows()) function(stream, at);
    }
  };
  for_each_run([&](float* stream, std::int64_t at) {
    start_from_bias(stream + at, layer, slab.first_row, slab.rows);
  });

  // The kernel's batch is the streams or one stream's own batch, whichever is larger.
  Streams inner{count, arrays.x_stride, arrays.out_stride};
  Streams outer{shape.batch(), shape.cols(), shape.rows()};
  if (outer.count > inner.count) std::swap(inner, outer);
  for (int i = 0; i < outer.count; ++i) {
    add_product(*kernels_[stack_.order[call]], out + i * outer.out_stride + slab.first_row, slab,
                x + i * outer.x_stride, inner);
  }

  const Response response = response_of(layer);
  const std::int64_t wanted = stack_.passed_floats(call);
  for_each_run([&](float* stream, std::int64_t at) {
    activations_.activate(stream + at, slab.rows, response);
    if (slab.rows == length) return repeat_to_fill(stream, length, wanted);
    for (std::int64_t copy = at + length; copy < wanted; copy += length) {
      std::copy_n(stream + at, std::min<std::int64_t>(slab.rows, wanted - copy), stream + copy);
    }
  });
}

void HostSteps::show(std::size_t call, const StepArrays& arrays, int streams,
                     const NetworkExecutor::Observer& observer) const {
  const std::int64_t length = stack_.shape(call).output_floats();
  Floats outputs(streams * length);
  fit_streams(outputs.data(), length, arrays.out, arrays.out_stride, streams);
  observer(call, outputs.data());
}

}  // namespace breakeven
