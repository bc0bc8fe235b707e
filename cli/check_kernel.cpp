// breakeven check-kernel: building a user's OpenCL source ahead of time.
#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <filesystem>
#include <memory>

#include "breakeven/device.h"
#include "breakeven/error.h"
#include "cli/command.h"
#include "cli/driver_process.h"
#include "support/files.h"
#include "support/input/text.h"
#include "support/process/forked.h"

namespace breakeven {
namespace {

struct KernelCheck {
  std::string file;
  std::string device;
  std::string options;
};

// Drivers split their options at spaces and disagree about quotes, so a folder with an awkward
// name is reached through a descriptor. That stays open until the child process ends.
std::string include_option_name(const std::string& folder) {
  if (folder.find_first_of(" \t\n\"'\\") == std::string::npos && !folder.starts_with('-')) {
    return folder;
  }
  return fmt::format("/proc/{}/fd/{}", getpid(), open(folder.c_str(), O_PATH | O_DIRECTORY));
}

std::string log_with_folder(std::string log, const std::string& folder_option,
                            const std::string& folder) {
  for (std::size_t at = 0; (at = log.find(folder_option + "/", at)) != std::string::npos;
       at += folder.size()) {
    log.replace(at, folder_option.size(), folder);
  }
  return log;
}

int build_in_child(const KernelCheck& check, const std::string& source, const Parent& parent) {
  keep_drivers_off_stdout();
  setenv("CUDA_CACHE_DISABLE", "1", 0);  // NVIDIA's cache does not see an included file change.
  parent.step("opening the device");
  const auto device = open_device(check.device);
  if (!device && check.device == "none") throw InputError("--device none: a build needs a device");
  if (!device) {
    throw DeviceError(fmt::format("cannot build {}: {}", printable(check.file),
                                  survey_devices().no_device_reason));
  }

  const std::string file = printable(check.file);
  const std::string where = printable(device->info().name);
  parent.step(fmt::format("building {} on {}", file, where));
  const std::string given_folder = std::filesystem::path(check.file).parent_path();
  const std::string folder = given_folder.empty() ? "." : given_folder;
  const std::string folder_option = include_option_name(folder);
  const Device::Build build =
      device->try_build(source, check.file, fmt::format("-I {} {}", folder_option, check.options));

  const bool has_log = !build.log.empty();
  if (has_log) parent.send(log_with_folder(build.log, folder_option, printable(folder)));
  if (build.succeeded) {
    parent.send(
        build.kernels.empty()
            ? fmt::format("{} builds on {}, but has no kernel\n", file, where)
            : fmt::format("{} builds on {}: {}\n", file, where, fmt::join(build.kernels, ", ")));
    return 0;
  }
  parent.send(fmt::format("{} does not build on {}: {}{}\n", file, where, build.error,
                          has_log ? "" : "; the driver gave no build log"));
  return 1;
}

int check_kernel(const KernelCheck& check) {
  const std::string source = decode_text(read_file(check.file), check.file);
  if (source.find('\0') != std::string::npos) {
    throw InputError(fmt::format("{} is a binary file, not OpenCL C source", check.file));
  }
  const ForkedOutcome outcome =
      run_forked([&](const Parent& parent) { return build_in_child(check, source, parent); },
                 driver_hang_seconds);
  fmt::print("{}", outcome.output);
  if (outcome.death.empty()) return outcome.status;
  if (outcome.interrupted) throw std::runtime_error("interrupted while " + outcome.step);
  throw DeviceError(fmt::format("the OpenCL driver {} while {}", outcome.death, outcome.step));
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
