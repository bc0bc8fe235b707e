#include "kernels/network/host_step.h"

#include <algorithm>

#include "kernels/cpu/formats.h"

namespace breakeven {

HostNetwork::HostNetwork(Stack stack, int streams) : stack_(std::move(stack)), streams_(streams) {
  for (const NetworkLayer& layer : stack_.layers) {
    kernels_.push_back(&product_kernels(layer.matrix));
    scalings_.emplace_back();
    if (!layer.matrix.shape.format().is_quantised) continue;
    scalings_.back().emplace(layer.matrix);
    no_bias_.resize(std::max<std::size_t>(no_bias_.size(), layer.matrix.shape.rows()));
  }
  constexpr std::int64_t line_floats = 16;
  for (std::size_t call = 0; call + 1 < stack_.calls(); ++call) {
    const std::int64_t floats =
        std::max(stack_.shape(call).output_floats(), stack_.passed_floats(call));
    // With an odd number of cache lines from stream to stream, they use all sets of a cache.
    out_strides_.push_back(((floats + line_floats - 1) / line_floats | 1) * line_floats);
    buffer_floats_ = std::max(buffer_floats_, out_strides_.back());
  }
  out_strides_.push_back(std::max(stack_.output_floats(), stack_.last_floats()));
  if (cuts_output()) buffer_floats_ = std::max(buffer_floats_, stack_.last_floats());
  if (!stack_.uploads_first_input())
    buffer_floats_ = std::max(buffer_floats_, stack_.shape(0).input_floats());
}

StepArrays HostNetwork::arrays_of(std::size_t call, const float* x, float* out,
                                  std::array<Floats, 2>& buffers) const {
  return {call == 0 && stack_.uploads_first_input() ? x : buffers[1 - call % 2].data(),
          call == 0 ? stack_.shape(0).input_floats() : out_strides_[call - 1],
          call + 1 == stack_.calls() && !cuts_output() ? out : buffers[call % 2].data(),
          out_strides_[call]};
}

void HostNetwork::enter(const float* x, std::array<Floats, 2>& buffers, std::ptrdiff_t first,
                        int count) const {
  if (stack_.uploads_first_input()) return;
  take_upload(&buffers[1][first * stack_.shape(0).input_floats()], stack_,
              x + first * stack_.input_floats(), count);
}

void HostNetwork::leave(float* out, const std::array<Floats, 2>& buffers, std::ptrdiff_t first,
                        int count) const {
  if (!cuts_output()) return;
  fit_streams(out + first * stack_.output_floats(), stack_.output_floats(),
              &buffers[1 - stack_.calls() % 2][first * stack_.last_floats()], stack_.last_floats(),
              count);
}

void HostNetwork::run_share(std::size_t call, const Slab& slab, const StepArrays& arrays,
                            const BatchShare& share, Floats& scratch) const {
  const NetworkLayer& layer = stack_.layer(call);
  const Shape& shape = layer.matrix.shape;
  const std::optional<Int8Scaling>& scaling = scalings_[stack_.order[call]];
  const int count = share.streams;
  const std::ptrdiff_t first_item = part_start(shape.batch(), 1, share.item_part, share.item_parts);
  const int items =
      part_start(shape.batch(), 1, share.item_part + 1, share.item_parts) - first_item;
  const std::ptrdiff_t start = first_item * shape.rows() + slab.first_row;
  const float* x = arrays.x + share.first_stream * arrays.x_stride + first_item * shape.cols();
  float* out = arrays.out + share.first_stream * arrays.out_stride;
  const std::int64_t length = shape.output_floats();
  const auto for_each_run = [&](const auto& function) {
    for (float* stream = out; stream != out + count * arrays.out_stride;
         stream += arrays.out_stride) {
      for (std::int64_t item = 0; item < items; ++item)
        function(stream, start + item * shape.rows());
    }
  };
  for_each_run([&](float* stream, std::int64_t at) {
    if (!scaling) return start_from_bias(stream + at, layer, slab.first_row, slab.rows);
    std::fill_n(stream + at, slab.rows, 0.0F);
  });

  std::ptrdiff_t x_stride = arrays.x_stride;
  const float* input_scale = nullptr;
  if (scaling && !scaling->keeps_input()) {
    const std::ptrdiff_t vectors = std::ptrdiff_t{count} * items;
    scratch.resize(std::max<std::size_t>(scratch.size(), vectors * (shape.cols() + 1)));
    float* scales = &scratch[vectors * shape.cols()];
    for (std::ptrdiff_t i = 0; i < vectors; ++i) {
      scales[i] = scaling->scale_input(&scratch[i * shape.cols()],
                                       x + i / items * x_stride + i % items * shape.cols());
    }
    x = scratch.data();
    x_stride = std::ptrdiff_t{items} * shape.cols();
    input_scale = scales;
  }

  // The kernel's batch is the streams or one stream's own batch, whichever is larger.
  Streams inner{count, x_stride, arrays.out_stride};
  Streams outer{items, shape.cols(), shape.rows()};
  if (outer.count > inner.count) std::swap(inner, outer);
  for (int i = 0; i < outer.count; ++i) {
    add_product(*kernels_[stack_.order[call]], out + i * outer.out_stride + start, slab,
                x + i * outer.x_stride, inner);
  }

  const Response response = response_of(layer);
  const std::int64_t wanted = stack_.passed_floats(call);
  const float* bias = layer.bias != nullptr ? layer.bias : no_bias_.data();
  for_each_run([&](float* stream, std::int64_t at) {
    if (scaling) {
      scaling->finish(stream + at, bias + slab.first_row, stream + at, slab.first_row, slab.rows,
                      input_scale != nullptr ? *input_scale++ : 1);
    }
    activations_.activate(stream + at, slab.rows, response);
    if (slab.rows == length) return repeat_to_fill(stream, length, wanted);
    for (std::int64_t copy = at + length; copy < wanted; copy += length) {
      std::copy_n(stream + at, std::min<std::int64_t>(slab.rows, wanted - copy), stream + copy);
    }
  });
}

void HostNetwork::observe(const float* x, const Observer& observer) {
  Floats out(streams_ * stack_.output_floats());
  std::array<Floats, 2> buffers = buffers_for(streams_);
  enter(x, buffers, 0, streams_);
  for (std::size_t call = 0; call < stack_.calls(); ++call) {
    const StepArrays arrays = arrays_of(call, x, out.data(), buffers);
    run_call(call, arrays);
    const std::int64_t length = stack_.shape(call).output_floats();
    Floats outputs(streams_ * length);
    fit_streams(outputs.data(), length, arrays.out, arrays.out_stride, streams_);
    observer(call, outputs.data());
  }
}

}  // namespace breakeven
