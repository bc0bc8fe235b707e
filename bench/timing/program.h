// The bench program, and its steps: the machine, the cases, and the two ways to time them.
#pragma once

#include "bench/suite/context.h"
#include "bench/suite/formats.h"
#include "bench/suite/selection.h"

namespace breakeven {

/// Times the paths of `entries` as the command line asks, and returns the exit status.
int bench_main(int argc, char** argv, const Catalog& entries);

struct Flags {
  std::vector<Shape> shapes;
  std::vector<int> batches;
  Formats formats;
  std::vector<NetworkId> networks;
  std::vector<int> streams;
  std::vector<int> paces_us;
  std::vector<std::int64_t> working_sets;
  std::vector<int> cores;
  double period_us = 0;
  std::map<std::string, std::int64_t> sizes;
  bool sweep = false;
  bool persistent = false;
  std::string device;

  /// The socket on which `breakeven` says what to measure. Not part of the public interface.
  std::optional<int> supervisor;
  /// Nor is this: the file in which `breakeven time-kernel` describes the kernel.
  std::string user_kernel;

  // Google Benchmark's flags that bench applies itself, since it calls the library once for each
  // group of cases and mends what it reports.
  std::string filter;
  bool list = false;
  double min_seconds = 0.05;
  std::optional<std::int64_t> iterations;
  double warm_up_seconds = 0;
  int repetitions = 1;
  bool interleave = false;
  std::string format = "console";
  std::string out;
  std::string out_format = "json";
  bool report_aggregates_only = false;
  bool display_aggregates_only = false;
  // Those that the library applies.
  std::string time_unit;
  std::string context;
  std::string color;
  std::vector<std::string> unknown;
};

struct Setup {
  DevicePtr device;
  /// The entries that this machine can run.
  Catalog paths;
  /// For the results: the machine, "traits:<path>", "unsupported:<path>" and "note:<key>".
  ContextKeys context;

  [[nodiscard]] const DeviceInfo* device_info() const { return device ? &device->info() : nullptr; }
};

/// Throws InputError for an unknown device, and DeviceError.
Setup open_setup(const Flags& flags, const Catalog& entries);

/// Those that can run; the others go to `refusals`. It allocates no case's data. Throws InputError
/// for a filter that matches nothing, and for a size that does not fit in memory.
Cases chosen_cases(const Flags& flags, const Setup& setup, Refusals& refusals);

/// Lists or times the chosen cases, and returns the exit status.
int run_standalone(const Flags& flags, const Catalog& entries);

/// Answers the requests of `breakeven` (bench/supervise/worker.h) until its socket closes.
void serve_supervisor(const Flags& flags, const Catalog& entries);

}  // namespace breakeven
