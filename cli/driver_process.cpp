#include "cli/driver_process.h"

#include <fmt/format.h>

#include <cstdlib>

#include "breakeven/error.h"
#include "kernels/user/device.h"
#include "support/files.h"

namespace breakeven {

ForkedOutcome call_driver(const std::function<int(const Parent&)>& work, double seconds,
                          std::string_view advice) {
  ForkedOutcome outcome = run_forked(work, seconds);
  if (outcome.death.empty()) return outcome;
  if (outcome.interrupted) throw std::runtime_error("interrupted while " + outcome.step);
  throw DeviceError(
      fmt::format("the OpenCL driver {} while {}{}", outcome.death, outcome.step, advice));
}

ForkedOutcome build_in_child(const user::Source& source, const std::string& choice,
                             const BuildUse& use) {
  // NVIDIA's cache does not see an included file change. Later children inherit this.
  setenv("CUDA_CACHE_DISABLE", "1", 0);
  const std::string file = printable(source.file);
  const auto build = [&](const Parent& parent) {
    parent.step("opening the device");
    const auto device = open_device(choice);
    if (!device && choice == "none") throw InputError("--device none: a build needs a device");
    if (!device) {
      throw DeviceError(
          fmt::format("cannot build {}: {}", file, survey_devices().no_device_reason));
    }
    parent.step(fmt::format("building {} on {}", file, printable(device->info().name)));
    return use(device, user::build_source(device, source), parent);
  };
  return call_driver(build, driver_hang_seconds);
}

std::string build_failure_text(const user::Source& source, const Device& device,
                               const Device::Build& build) {
  return fmt::format("{} does not build on {}: {}{}", printable(source.file),
                     printable(device.info().name), build.error,
                     build.log.empty() ? "; the driver gave no build log" : "");
}

}  // namespace breakeven
