// breakeven time-kernel: a user's OpenCL kernel against their own CPU function.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <sstream>

#include "bench/user/binding.h"
#include "bench/user/function_build.h"
#include "breakeven/error.h"
#include "cli/command.h"
#include "cli/driver_process.h"
#include "cli/kernel_build.h"
#include "cli/sweep.h"
#include "kernels/user/device.h"
#include "support/files.h"
#include "support/process/clock.h"
#include "support/process/temporary_folder.h"

namespace breakeven {
namespace {

struct KernelRequest {
  std::string kernel_file;
  std::string function_file;
  std::string kernel;
  CallFlags call;
  std::string options;
  std::string cflags;
  std::string device;
  SweepFlags sweep;
};

std::string chosen_kernel(const KernelRequest& request, const std::vector<std::string>& kernels) {
  if (kernels.empty()) throw InputError(request.kernel_file + " has no kernel");
  if (request.kernel.empty() && kernels.size() == 1) return kernels[0];
  if (std::ranges::count(kernels, request.kernel) > 0) return request.kernel;
  const std::string has = fmt::format("{} has {}", request.kernel_file, fmt::join(kernels, ", "));
  throw InputError(request.kernel.empty()
                       ? has + "; choose one with --kernel"
                       : fmt::format("--kernel {}: there is none; {}", request.kernel, has));
}

user::Description asked_kernel(const KernelRequest& request) {
  const auto source =
      user::Source::read(request.kernel_file, "-cl-kernel-arg-info " + request.options);
  const auto read = [&](const DevicePtr& device, const Device::Build& build, const Parent& parent) {
    if (!build.succeeded) {
      fmt::print(stderr, "{}", build.log);
      throw InputError(build_failure_text(source, *device, build));
    }
    parent.send(
        user::read_signature(device, source, chosen_kernel(request, build.kernels)).packed());
    return 0;
  };
  return bind_flags(user::Description::unpacked(
                        std::istringstream(build_in_child(source, request.device, read).output)),
                    request.call);
}

void note_request(ResultsLog& log, const user::Description& kernel, const std::string& cpu_build) {
  log.note(size_note::cpu_build, cpu_build);
  std::vector<std::string> both_ways;
  for (const user::Parameter& parameter : kernel.parameters) {
    if (parameter.role == user::Role::both) both_ways.push_back(parameter.name);
  }
  if (!both_ways.empty())
    log.note(size_note::both_ways, fmt::format("{}", fmt::join(both_ways, ", ")));
}

int time_kernel(const KernelRequest& request) {
  const double start = now_seconds();
  SizeRange range(request.sweep.sizes.empty() ? "256..4M" : request.sweep.sizes);
  const FunctionSource function(request.function_file, request.cflags);
  // Ctrl-C must not leave the temporary folder behind.
  const InterruptCatcher interrupt;
  fmt::print(stderr, "Building the kernel and the function\n");
  user::Description kernel = asked_kernel(request);
  const SweptWork work{
      .name = kernel.name,
      .cpu_side = "The CPU function " + kernel.name,
      .offload_side = "The kernel " + kernel.name,
      .bytes = [&](std::int64_t n) { return user::Sizes(kernel, n).total_bytes(); }};
  fit_to_memory(range, work);
  const TemporaryFolder scratch;
  kernel.library = scratch.path() / "function.so";
  const std::string cpu_build = function.build(kernel);
  write_file_atomically(scratch.path() / "kernel", kernel.packed());

  SupervisorOptions options = sweep_time_limits(request.sweep.quick, now_seconds() - start);
  options.device = request.device;
  options.user_kernel = scratch.path() / "kernel";
  Supervisor supervisor(options);
  note_request(supervisor.log(), kernel, cpu_build);
  return sweep_and_answer(supervisor, work, range, request.sweep);
}

}  // namespace

void add_time_kernel(Command parent) {
  const auto request = std::make_shared<KernelRequest>();
  Command command = parent.subcommand(
      "time-kernel", "Find the size from which your OpenCL kernel beats your C or C++ function",
      {"breakeven time-kernel saxpy.cl saxpy.c --value a=0.5 --quick",
       "breakeven time-kernel fir.cl fir.c --length x=n+63 --length taps=64 --out y --once taps",
       "breakeven time-kernel blur.cl blur.cpp --sizes 16..2K --global n,n --length in=n*n "
       "--length out=n*n"});
  const auto each = [&](const char* flag, const char* form, std::vector<std::string>& uses,
                        const char* help) {
    command.repeated(
        flag, form, [&uses](const std::string& use) { uses.push_back(use); }, help);
  };
  CallFlags& call = request->call;
  command.option("kernel-file", request->kernel_file, "OpenCL C source", Command::Need::required);
  command.option("function-file", request->function_file,
                 "C or C++ source with a function of the kernel's name and parameters",
                 Command::Need::required);
  command.option("--kernel", request->kernel, "Its name, where the file has several");
  request->sweep.declare(command, "256..4M");
  each("--length", "NAME=EXPR", call.lengths, "An array's elements, such as x=n+63 (default: n)");
  each("--value", "NAME=VALUE", call.values,
       "A parameter that is no array; an integer n gets the size");
  each("--data", "NAME=FILE", call.data, "An array's contents, as text or .bin (default: random)");
  each("--out", "NAME", call.outs, "An array that is only written, and so is not uploaded");
  each("--once", "NAME", call.onces, "An input that is uploaded once, before timing");
  command.option("--global", call.global, "Work-items, such as n/4 or n,n (default: n)");
  command.option("--local", call.local, "Work-items of a group (default: the driver's choice)");
  command.option("--tolerance", call.tolerance,
                 "Allowed relative error (default: 1e-4 for float, and none for integers)");
  command.option("--cflags", request->cflags, "Flags for $CC or $CXX, after -O3 -march=native");
  command.option("--options", request->options, "Options for the OpenCL compiler");
  command.option("--device", request->device, device_option_help);
  command.action([request] { return time_kernel(*request); });
}

}  // namespace breakeven
