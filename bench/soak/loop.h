// The soak's loop: the cases take turns until the time or the calls are used up, or memory leaks.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "bench/soak/tally.h"
#include "breakeven/device.h"

namespace breakeven {

struct SoakOptions {
  std::vector<std::string> paths;  ///< empty for all of our own
  bool persistent = false;
  /// It ends at the first of these that is reached, counted after the warm-up.
  std::optional<double> seconds;
  std::optional<std::int64_t> calls;  ///< on the device, where any case runs there
  std::int64_t max_growth_bytes = 0;
};

struct SoakObserver {
  std::function<void(const Case&, bool warm)> turn_begins;
  /// The case gave a wrong answer or a device error. Its turn still ends, and it gets no other.
  std::function<void(const std::string& message)> turn_fails;
  std::function<void(const Turn&)> turn_ends;
  /// Called on another thread, in the middle of a turn. It must end the process.
  std::function<void(const std::string& message)> memory_runs_out;
};

/// Calls the drivers in this process. `device` may be null. Throws InputError for a path that
/// cannot run, and std::runtime_error where it stops because memory grows.
void run_soak_loop(const SoakOptions& options, const std::shared_ptr<Device>& device,
                   const SoakObserver& observer);

}  // namespace breakeven
