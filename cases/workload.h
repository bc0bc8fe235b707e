// What readers, timing and prediction all do with a workload.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "breakeven/case.h"
#include "breakeven/workload.h"

namespace breakeven {

/// Of a network that is timed or run.
inline constexpr std::int64_t max_calls_per_period = 100000;
/// Throws InputError past that limit.
void require_few_calls(double calls);

/// Where no step declares a transfer, the steps of each rate get the default ones.
Workload with_transfers(Workload workload);
/// The same rates in another period; a single pass becomes one pass in each period. Throws
/// InputError for a period outside 1 ns to 10^12 s.
Workload with_period(Workload workload, double period_us);
/// The same steps, all in one format. Throws InputError, naming a step that cannot have it.
Workload with_format(Workload workload, const WeightFormat& format);

/// A model at the values of one size that it leaves open. Without such a size it has one, at 0.
struct WorkloadSweep {
  std::string open_size;
  std::map<std::int64_t, Workload> by_size;
};

/// The matrices alone, as this library's paths can run them.
Workload products_of(Workload workload);

/// In the order of `Operator`.
inline constexpr std::array<std::string_view, 15> operator_names = {
    "product",   "convolution", "conv1d",      "deconv1d", "recurrent",
    "depthwise", "lookup",      "attention",   "pooling",  "norm",
    "softmax",   "activation",  "elementwise", "copy",     "transfer"};
inline std::string_view name_of(Operator op) { return operator_names.at(static_cast<int>(op)); }
/// Throws InputError, which names the kinds that there are.
Operator operator_named(std::string_view name);

/// The factor that all steps' batches share. Paths take it as streams, so that both cost the same.
int common_batch(const Workload& workload, int streams = 1);
/// For each of those streams.
Workload divided_by(Workload workload, int common_batch);

/// "float32, float16, ...".
std::string format_names();

/// "16x1".
std::string block_text(const WeightFormat& format);

/// All that a workload's time depends on, as results and profiles store it:
/// "period_us=10000 64x32>128 2*384x128@4 48x16:64 96x96~0.1#8@0.5<384/int8", for
/// [steps*]ROWSxCOLS[:stride | ~density][#batch][@calls][>upload bytes][<download bytes]
/// [^tensor bytes][%weight bits][=operator][/format].
std::string steps_text(const Workload& workload);
/// A text without any bytes uploads the first call's input and downloads the last call's output,
/// once in a period. Throws InputError.
Workload parse_steps(std::string_view text);

/// What a driver may keep of the local memory for itself.
inline constexpr std::int64_t drivers_local_bytes = 256;
/// The local memory that a fused path needs, which holds one stream's longest input and output.
std::int64_t fused_local_bytes(const Workload& workload);

inline constexpr int most_joined_batch = 16;
inline constexpr int most_joined_floats = 4096;
/// Whether a cooperative path puts this call into one launch with its neighbours. Each vector reads
/// the weights for itself, and a stream's input must fit local memory.
inline bool joins_launch(const Shape& shape, double streams) {
  return shape.batch() * streams <= most_joined_batch && shape.input_floats() <= most_joined_floats;
}
/// Whether that holds for every step, with their common batch taken as streams.
bool is_one_launch(const Workload& workload, int streams);

/// From so many bytes in a round trip, the host may copy them on several threads.
inline constexpr double threaded_copy_bytes = 2e6;

/// About the device memory that a chain or a fused path needs.
double network_device_bytes(const Workload& workload, int streams);

/// For `Case::network`. What a case's name cannot hold of `name` becomes '_'. Throws InputError for
/// a workload without steps, or with more than `max_calls_per_period`.
NetworkId network_id(std::string_view name, Workload workload);
inline NetworkId network_id(const Workload& workload) {
  return network_id(workload.name, workload);
}

inline Case network_case(std::string path, NetworkId network, int streams) {
  return {.operation = Operation::network,
          .path = std::move(path),
          .streams = streams,
          .network = std::move(network)};
}

/// The names of the calibration networks, from which others are predicted, start with this.
inline constexpr std::string_view grid_network_prefix = "grid_";

/// Under this and its name, a results file's context has a network's `steps_text`.
inline constexpr std::string_view workload_key_prefix = "workload:";

}  // namespace breakeven
