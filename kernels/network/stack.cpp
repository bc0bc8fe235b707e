#include "kernels/network/stack.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <map>
#include <tuple>

#include "breakeven/error.h"
#include "kernels/problem.h"
#include "support/require.h"

namespace breakeven {
namespace {

auto identity_of(const NetworkLayer& layer) {
  const auto address = [](const void* array) { return reinterpret_cast<std::uintptr_t>(array); };
  const auto [curve, low, high] = response_of(layer);
  return std::tuple(layer.matrix.shape, address(layer.matrix.data()), address(layer.matrix.idx),
                    address(layer.matrix.scales),
                    std::bit_cast<std::uint32_t>(layer.matrix.input_range), address(layer.bias),
                    curve, low, high);
}

void check_link(const NetworkLayer& layer, const NetworkLayer* before) {
  require(layer.activation != Activation::clamp || layer.low <= layer.high,
          "it cannot clamp between {} and {}", layer.low, layer.high);
  if (before == nullptr || layer.fits_input) return;
  const std::int64_t given = before->matrix.shape.output_floats();
  require(given == layer.matrix.shape.input_floats(),
          "it takes {} inputs, but the layer before gives {}; rows are outputs and cols are inputs",
          layer.matrix.shape.input_floats(), given);
}

}  // namespace

bool Stack::finds_ranges() const {
  return std::ranges::any_of(layers, finds_range, &NetworkLayer::matrix);
}

Workload Stack::workload() const {
  Workload workload;
  for (const NetworkLayer& each : layers) workload.steps.push_back({"", each.matrix.shape, 0});
  for (const int index : order) ++workload.steps[index].calls;
  Step& first = workload.steps[order.front()];
  Step& last = workload.steps[order.back()];
  first.upload_bytes = sizeof(float) * static_cast<double>(input_floats()) / first.calls;
  last.download_bytes = sizeof(float) * static_cast<double>(output_floats()) / last.calls;
  return workload;
}

Stack stack_of(const std::vector<NetworkLayer>& calls) {
  require(!calls.empty(), "a network needs at least one layer");
  require_few_calls(static_cast<double>(calls.size()));
  Stack stack;
  std::map<decltype(identity_of(calls[0])), int> known;
  for (const NetworkLayer& layer : calls) {
    try {
      check_link(layer, stack.order.empty() ? nullptr : &layer - 1);
      const auto [entry, is_new] = known.try_emplace(identity_of(layer), std::ssize(stack.layers));
      if (is_new) check_matrix(stack.layers.emplace_back(layer).matrix);
      stack.order.push_back(entry->second);
    } catch (const InputError& error) {
      throw InputError(fmt::format("layer {} ({}): {}", stack.calls() + 1,
                                   layer.matrix.shape.text(), error.what()));
    }
  }
  return stack;
}

Response response_of(const NetworkLayer& layer) {
  constexpr float unbounded = std::numeric_limits<float>::infinity();
  switch (layer.activation) {
    case Activation::none:
      return {ResponseCurve::bounded_line, -unbounded, unbounded};
    case Activation::relu:
      return {ResponseCurve::bounded_line, 0, unbounded};
    case Activation::tanh:
      return {ResponseCurve::tanh, -1, 1};
    case Activation::sigmoid:
      return {ResponseCurve::sigmoid, 0, 1};
    case Activation::clamp:
      return {ResponseCurve::bounded_line, layer.low, layer.high};
  }
  throw InputError("its activation is unknown");
}

std::unique_ptr<NetworkExecutor> fastest_network(
    const Stack& stack, int streams, std::size_t count,
    const std::function<std::unique_ptr<NetworkExecutor>(std::size_t)>& make,
    const TuningEffort& effort) {
  if (count == 1) return make(0);
  Floats out(streams * stack.output_floats());
  const Floats x(streams * stack.input_floats());
  std::vector<std::unique_ptr<NetworkExecutor>> made(count);
  const auto trial_us = [&](std::size_t i) {
    if (!made[i]) made[i] = make(i);
    // The first millisecond wakes the workers or the device.
    return typical_call_us([&] { made[i]->run(out.data(), x.data()); }, 31, 700, 1000);
  };
  return std::move(made[fastest_candidate(count, trial_us, effort)]);
}

void start_from_bias(float* out, const NetworkLayer& layer, int first_row, int count) {
  if (layer.bias != nullptr) {
    std::copy_n(layer.bias + first_row, count, out);
  } else {
    std::fill_n(out, count, 0.0F);
  }
}

void repeat_to_fill(float* values, std::int64_t length, std::int64_t wanted) {
  for (; length < wanted; length *= 2) {
    std::copy_n(values, std::min(length, wanted - length), values + length);
  }
}

void take_upload(float* to, const Stack& stack, const float* uploads, int streams) {
  const std::int64_t given = stack.input_floats();
  const std::int64_t wanted = stack.shape(0).input_floats();
  for (int stream = 0; stream < streams; ++stream, to += wanted, uploads += given) {
    fit_streams(to, wanted, uploads, given, 1);
    for (std::int64_t at = wanted; at < given; at += wanted) {
      std::transform(to, to + std::min(wanted, given - at), uploads + at, to, std::plus<>());
    }
  }
}

void fit_streams(float* to, std::int64_t wanted, const float* from, std::int64_t length,
                 int streams) {
  for (int stream = 0; stream < streams; ++stream, to += wanted, from += length) {
    std::copy_n(from, std::min(length, wanted), to);
    repeat_to_fill(to, length, wanted);
  }
}

}  // namespace breakeven
