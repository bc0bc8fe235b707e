// One thing that can be measured, and its name in a results file.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "breakeven/shape.h"

namespace breakeven {

enum class Operation {
  dense,         ///< sgemv_accum16, or sgemv_accum8x4 with int8 weights
  sparse,        ///< sparse_sgemv_accum16, or sparse_sgemv_accum8x4
  lpcnet_frame,  ///< one frame of the whole network for `streams` streams
  transfer,      ///< `bytes` moved in one direction, with a kernel that uses every one of them
  launch,        ///< an empty kernel and the wait for it
  sharing,       ///< a buffer of `bytes` handed to the device and back, with a few words touched
  read_memory,   ///< a floor: one core, or the device, only reads `bytes` of its own memory
  network,       ///< one period of a workload's layers, in order, for `streams` streams
  user,          ///< one call of a user's own kernel, or of its CPU version
  // The rates of a model's other operators: a function of every float in `bytes`, in place.
  relu,
  sigmoid,
  multiply_add,
};

/// Whether the weights are handed over before timing or in every call.
enum class Weights { once, each_call };
/// Whether the caller's data lives in ordinary memory or in the path's own.
enum class Io { staged, in_place };
enum class Direction { to_device, to_host };

struct Workload;

/// The workload of a `network` case. As in the case's name, only `name` counts in a comparison.
struct NetworkId {
  std::string name;
  /// Null after `parse_case_name`, but never in what `read_results` returns.
  std::shared_ptr<const Workload> workload;

  bool operator==(const NetworkId& other) const { return name == other.name; }
  auto operator<=>(const NetworkId& other) const { return name <=> other.name; }
};

/// The work of a `user` case. Only what is in the case's name counts in a comparison.
struct UserId {
  std::string kernel;
  std::int64_t n = 0;
  /// Of all its arrays; 0 after `parse_case_name`.
  std::int64_t bytes = 0;

  bool operator==(const UserId& other) const { return kernel == other.kernel && n == other.n; }
  auto operator<=>(const UserId& other) const {
    return kernel != other.kernel ? kernel <=> other.kernel : n <=> other.n;
  }
};

/// Fields that an operation's name does not have keep their defaults.
struct Case {
  Operation operation = Operation::dense;
  std::string path;
  std::optional<Shape> shape;  ///< dense and sparse
  Weights weights = Weights::once;
  Io io = Io::staged;
  int pace_us = 0;  ///< 0 is a hot loop
  int streams = 0;
  Direction direction = Direction::to_device;
  std::int64_t bytes = 0;
  NetworkId network;
  UserId user;
  /// A product goes through copies of its weights, this many bytes in all; 0 is one copy.
  std::int64_t working_set = 0;
  int cores = 0;  ///< the most threads of a threaded path; 0 is all

  auto operator<=>(const Case&) const = default;
};

Case matvec_case(std::string path, const Shape& shape, Weights weights = Weights::once,
                 Io io = Io::staged);

/// The first part of a case name, such as "sgemv_accum16". Of a product, the weights' format may
/// change it.
std::string_view operation_name(Operation operation);
std::string_view operation_name(const Case& id);

/// The whole name, ending in "/real_time".
std::string case_name(const Case& id);

/// Reads a name, ignoring the suffixes that Google Benchmark adds for how a case was run
/// ("/min_time:0.1", "/repeats:5", "/iterations:100"). Empty for a name that is not ours, or that
/// has an axis which this version does not know.
std::optional<Case> parse_case_name(std::string_view name);

/// A path whose name starts with "cpu_" runs on the host; any other is an offload.
inline bool is_offload(std::string_view path) { return !path.starts_with("cpu_"); }

}  // namespace breakeven
