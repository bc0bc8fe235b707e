// The bench program, and its steps: the machine, the cases, and the two ways to time them.
#pragma once

#include "bench/suite/context.h"
#include "bench/suite/selection.h"
#include "bench/timing/flags.h"

namespace breakeven {

/// Times the paths of `entries` as the command line asks, and returns the exit status.
int bench_main(int argc, char** argv, const Catalog& entries);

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
