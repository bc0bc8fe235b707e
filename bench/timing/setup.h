// The device that bench runs on, and the paths that it can run.
#pragma once

#include <map>
#include <string>

#include "bench/timing/flags.h"
#include "kernels/catalog.h"

namespace breakeven {

struct Setup {
  DevicePtr device;
  /// The entries that this machine can run.
  Catalog paths;
  /// For the results: the machine, "traits:<path>", "unsupported:<path>" and "note:<key>".
  std::map<std::string, std::string> context;

  [[nodiscard]] const DeviceInfo* device_info() const { return device ? &device->info() : nullptr; }
};

/// Throws InputError for an unknown device, and DeviceError.
Setup open_setup(const Flags& flags, const Catalog& entries);

}  // namespace breakeven
