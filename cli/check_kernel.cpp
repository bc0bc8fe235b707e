// breakeven check-kernel: building a user's OpenCL source ahead of time.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>

#include "cli/command.h"
#include "cli/driver_process.h"
#include "support/files.h"

namespace breakeven {
namespace {

struct KernelCheck {
  std::string file;
  std::string device;
  std::string options;
};

int check_kernel(const KernelCheck& check) {
  const auto source = user::Source::read(check.file, check.options);
  const auto tell = [&](const DevicePtr& device, const Device::Build& build, const Parent& parent) {
    parent.send(build.log);
    if (!build.succeeded) {
      parent.send(build_failure_text(source, *device, build) + '\n');
      return 1;
    }
    parent.send(fmt::format(
        "{} builds on {}{}{}\n", printable(check.file), printable(device->info().name),
        build.kernels.empty() ? ", but has no kernel" : ": ", fmt::join(build.kernels, ", ")));
    return 0;
  };
  const ForkedOutcome outcome = build_in_child(source, check.device, tell);
  fmt::print("{}", outcome.output);
  return outcome.status;
}

}  // namespace

void add_check_kernel(Command parent) {
  const auto check = std::make_shared<KernelCheck>();
  Command command = parent.subcommand(
      "check-kernel", "Build an OpenCL source file, and show the build log with its own name",
      {"breakeven check-kernel blur.cl",
       "breakeven check-kernel blur.cl --device nvidia --options \"-DRADIUS=3 -Werror\""});
  command.option("file", check->file, "OpenCL C source; includes are looked for beside it",
                 Command::Need::required);
  command.option("--device", check->device, device_option_help);
  command.option("--options", check->options, "Options for the OpenCL compiler");
  command.action([check] { return check_kernel(*check); });
}

}  // namespace breakeven
