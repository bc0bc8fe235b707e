// A network as the paths take it: each layer once, and the order of the calls.
#pragma once

#include <vector>

#include "breakeven/network.h"
#include "cases/workload.h"
#include "kernels/autotuner.h"
#include "kernels/network/activation.h"

namespace breakeven {

/// It only points to the weights, so an executor keeps a copy of it.
struct Stack {
  std::vector<NetworkLayer> layers;
  std::vector<int> order;
  /// What a timed network takes from the host and gives back, in floats of one stream. 0 is the
  /// first input and the last output. Another upload goes through `take_upload`, and needs a stated
  /// range for int8. The last output is repeated or cut to another download.
  std::int64_t upload_floats = 0;
  std::int64_t download_floats = 0;

  [[nodiscard]] std::size_t calls() const { return order.size(); }
  [[nodiscard]] const NetworkLayer& layer(std::size_t call) const { return layers[order[call]]; }
  [[nodiscard]] const Shape& shape(std::size_t call) const { return layer(call).matrix.shape; }

  // The lengths are of one stream.
  [[nodiscard]] std::int64_t input_floats() const {
    return upload_floats != 0 ? upload_floats : shape(0).input_floats();
  }
  [[nodiscard]] std::int64_t output_floats() const {
    return download_floats != 0 ? download_floats : last_floats();
  }
  [[nodiscard]] std::int64_t last_floats() const { return shape(calls() - 1).output_floats(); }
  [[nodiscard]] bool uploads_first_input() const {
    return input_floats() == shape(0).input_floats();
  }
  /// What a call's output is repeated or cut to.
  [[nodiscard]] std::int64_t passed_floats(std::size_t call) const {
    return call + 1 < calls() ? shape(call + 1).input_floats() : output_floats();
  }
  [[nodiscard]] std::int64_t widest_floats() const { return workload().widest_floats(); }

  /// Whether an int8 layer has no stated range.
  [[nodiscard]] bool finds_ranges() const;
  [[nodiscard]] Workload workload() const;
};

/// Throws InputError, naming the layer, for layers that make no sense.
Stack stack_of(const std::vector<NetworkLayer>& calls);

Response response_of(const NetworkLayer& layer);

/// The fastest of `count` executors, which `make` builds.
std::unique_ptr<NetworkExecutor> fastest_network(
    const Stack& stack, int streams, std::size_t count,
    const std::function<std::unique_ptr<NetworkExecutor>(std::size_t)>& make,
    const TuningEffort& effort);

/// Sets `count` rows from `first_row` on to the layer's bias.
void start_from_bias(float* out, const NetworkLayer& layer, int first_row, int count);

/// Repeats the first `length` values until there are `wanted`.
void repeat_to_fill(float* values, std::int64_t length, std::int64_t wanted);

/// Makes the streams' first inputs from their uploads. A short upload is repeated. A long one is
/// cut into pieces that are added in their order, so that every float of it counts.
void take_upload(float* to, const Stack& stack, const float* uploads, int streams);

/// Each stream's `length` values, repeated or cut to `wanted`.
void fit_streams(float* to, std::int64_t wanted, const float* from, std::int64_t length,
                 int streams);

}  // namespace breakeven
