// A workload as a network: its layers in order, and how often one period calls each.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "breakeven/case.h"
#include "breakeven/workload.h"

namespace breakeven {

inline constexpr std::int64_t max_calls_per_period = 100000;
/// Throws InputError past that limit.
void require_few_calls(double calls);

/// All that a network's time depends on. Two networks are the same where these are equal.
struct Topology {
  struct Node {
    /// Of one stream. With N streams, the batch is N times this one's.
    Shape shape;
    int calls = 1;

    bool operator==(const Node&) const = default;
  };

  /// Each has weights of its own.
  std::vector<Node> layers;
  /// The time between two calls of the slowest layer; 0 for one pass, without rates.
  double period_us = 0;

  /// The layer of each call of one period. A layer's calls are evenly spread, and layers that are
  /// due together run in the workload's order.
  [[nodiscard]] std::vector<int> call_order() const;
  [[nodiscard]] std::int64_t calls() const;
  [[nodiscard]] double weight_bytes() const;
  /// Each once, in the order of `weight_formats()`.
  [[nodiscard]] std::vector<const WeightFormat*> formats() const;
  /// For one stream in one period.
  [[nodiscard]] double multiply_adds() const;
  /// The longest input or output of one stream.
  [[nodiscard]] std::int64_t widest_floats() const;

  bool operator==(const Topology&) const = default;
};

/// A rate that is no multiple of the slowest is rounded to the nearest. Throws InputError for a
/// workload without layers, or with more than `max_calls_per_period`.
Topology topology_of(const Workload& workload);

/// As results and profiles store it: "period_us=10000 64x32 2*384x128@4 48x16:64 96x96~0.1#8/int8",
/// for [layers*]ROWSxCOLS[:stride | ~density][#batch][@calls][/format].
std::string topology_text(const Topology& topology);
/// Throws InputError.
Topology parse_topology(std::string_view text);

/// What a driver may keep of the local memory for itself.
inline constexpr std::int64_t drivers_local_bytes = 256;
/// The local memory that a fused path needs, which holds one stream's longest input and output.
std::int64_t fused_local_bytes(const Topology& topology);

/// About the device memory that a chain or a fused path needs.
double network_device_bytes(const Topology& topology, int streams);

/// For `Case::network`. What a case's name cannot hold of `name` becomes '_'.
NetworkId network_id(std::string_view name, Topology topology);
inline NetworkId network_id(const Workload& workload) {
  return network_id(workload.name, topology_of(workload));
}

inline Case network_case(std::string path, NetworkId network, int streams) {
  return {.operation = Operation::network,
          .path = std::move(path),
          .streams = streams,
          .network = std::move(network)};
}

/// The names of the networks that every run times, to predict others from, start with this.
inline constexpr std::string_view grid_network_prefix = "grid_";

/// Under this and its name, a results file's context has a network's `topology_text`.
inline constexpr std::string_view workload_key_prefix = "workload:";

}  // namespace breakeven
