// What kind of path a name stands for. Outside kernels/, code asks this and never compares names.
#pragma once

#include <map>
#include <string>
#include <string_view>

namespace breakeven {

struct PathTraits {
  bool device = false;
  bool threaded = false;
  /// A kernel that stays on the device between calls.
  bool persistent = false;
  /// One of OpenCL's ways to pass buffers, with a launch in each call.
  bool memory_mode = false;
  /// It asks the driver not to copy. Whether the driver obeys is measured.
  bool shares_memory = false;
  /// A whole network in one launch.
  bool fused = false;
  /// A whole network with one upload and one download, and launches between them.
  bool chain = false;
  /// A chain whose calls share one launch where `joins_launch` says so.
  bool cooperative = false;
  /// The host may copy a network's large vectors on several threads.
  bool threaded_copies = false;
  /// Somebody else's library.
  bool peer = false;
  /// It refuses a stride below the rows.
  bool blas = false;
  /// LPCNet's own loop, which takes the streams of a batch one by one.
  bool upstream = false;
  /// Plain C, which shows what SIMD gains and never decides a verdict.
  bool scalar = false;
  /// Often the fastest of its kind, so a run that is short of time measures it first.
  bool favourite = false;
  /// The path whose code it runs, held to one instruction set or one way to split the work.
  std::string alias_of;
};

/// How a path runs a network.
enum class Approach { cpu, call_by_call, chain, fused };
Approach approach_of(const PathTraits& traits);
/// As in JSON: "cpu", "call_by_call", "chain" or "fused".
std::string_view approach_name(Approach approach);

/// By path, as results and profiles store them: "device memory_mode shares_memory".
using StoredTraits = std::map<std::string, std::string>;

std::string traits_text(const PathTraits& traits);

/// From `stored`, else from this version's table, which also serves files that store none.
PathTraits traits_of(const std::string& path, const StoredTraits& stored = {});

/// A few words for people, such as "one core" or "CL_MEM_USE_HOST_PTR"; empty for an unknown path.
std::string_view path_summary(const std::string& path);

/// Our kernel for one core, which every machine can run.
std::string one_core_path();

/// The memory mode that every OpenCL device has.
std::string plain_offload_path();

}  // namespace breakeven
