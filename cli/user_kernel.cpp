// breakeven check-kernel and time-kernel: a user's OpenCL kernel, built or timed against their own
// CPU function.
#include <fmt/ranges.h>

#include <cmath>
#include <map>
#include <sstream>

#include "bench/user/binding.h"
#include "bench/user/function_build.h"
#include "cli/command.h"
#include "cli/sweep.h"
#include "kernels/user/device.h"
#include "report/words.h"
#include "support/files.h"
#include "support/input/text.h"
#include "support/process/clock.h"
#include "support/process/temporary_folder.h"
#include "support/require.h"

namespace breakeven {
namespace {

struct KernelRequest {
  std::string kernel_file;
  std::string function_file;
  std::string kernels;
  std::string function;
  CallFlags call;
  std::string options;
  std::string cflags;
  std::string device;
  SweepFlags sweep;
};

using BuildUse = std::function<int(const DevicePtr&, const Device::Build&, const Parent&)>;

// `use` runs in the child, whether or not the build succeeded. Throws InputError for an unknown
// device, and DeviceError where there is none or its driver crashes or hangs.
ForkedOutcome build_in_child(const user::Source& source, const std::string& choice,
                             const BuildUse& use) {
  // NVIDIA's cache does not see an included file change. Later children inherit this.
  setenv("CUDA_CACHE_DISABLE", "1", 0);
  const std::string file = printable(source.file);
  const auto build = [&](const Parent& parent) {
    parent.step("opening the device");
    const auto device = open_device(choice);
    require(device || choice != "none", "--device none: a build needs a device");
    if (!device)
      throw DeviceError("cannot build " + file + ": " + survey_devices().no_device_reason);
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

int check_kernel(const KernelRequest& request) {
  const auto source = user::Source::read(request.kernel_file, request.options);
  const auto tell = [&](const DevicePtr& device, const Device::Build& build, const Parent& parent) {
    parent.send(build.log);
    if (!build.succeeded) {
      parent.send(build_failure_text(source, *device, build) + '\n');
      return 1;
    }
    parent.send(fmt::format(
        "{} builds on {}{}{}\n", printable(request.kernel_file), printable(device->info().name),
        build.kernels.empty() ? ", but has no kernel" : ": ", fmt::join(build.kernels, ", ")));
    return 0;
  };
  const ForkedOutcome outcome = build_in_child(source, request.device, tell);
  fmt::print("{}", outcome.output);
  return outcome.status;
}

std::vector<std::string> chosen_kernels(const KernelRequest& request,
                                        const std::vector<std::string>& kernels) {
  require(!kernels.empty(), "{} has no kernel", request.kernel_file);
  if (request.kernels.empty() && kernels.size() == 1) return kernels;
  const std::string has = fmt::format("{} has {}", request.kernel_file, fmt::join(kernels, ", "));
  require(!request.kernels.empty(),
          "{}; choose one with --kernel, or several in their order, as in --kernel a,b", has);
  std::vector<std::string> chosen = comma_parts(request.kernels);
  for (const std::string& name : chosen)
    require(std::ranges::count(kernels, name) > 0, "--kernel {}: there is none; {}", name, has);
  return chosen;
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
        user::read_signature(device, source, chosen_kernels(request, build.kernels)).packed());
    return 0;
  };
  return user::Description::unpacked(
      std::istringstream(build_in_child(source, request.device, read).output));
}

void note_request(ResultsLog& log, const user::Description& kernel, const std::string& cpu_build) {
  log.note(size_note::cpu_build, cpu_build);
  std::map<user::Role, std::string> names;
  for (const user::Parameter& parameter : kernel.parameters)
    names[parameter.role] += (names[parameter.role].empty() ? "" : ", ") + parameter.name;
  if (names.contains(user::Role::both)) log.note(size_note::both_ways, names[user::Role::both]);
  if (names.contains(user::Role::device)) {
    log.note(size_note::assumed + "on_device",
             names[user::Role::device] +
                 " stayed on the device, as the function has no such parameter.");
  }
  if (kernel.steps > 1) {
    log.note(
        size_note::assumed + "steps",
        fmt::format("Each time is of {} steps, with one upload and one download.", kernel.steps));
  }
}

// At the break-even size, since the two builds' times decide that.
void note_both_builds(ResultsLog& log) {
  const auto answer = answer_so_far(log);
  if (!answer) return;
  const double wanted = answer->break_even ? answer->break_even->at
                                           : static_cast<double>(answer->best_for_offload().n);
  double least_distance = HUGE_VAL;
  for (const SizeResult& size : answer->sizes) {
    const auto usual = std::ranges::find(size.paths, user::function_path, &SizePath::path);
    const auto fast = std::ranges::find(size.paths, user::fast_math_path, &SizePath::path);
    const double distance = std::abs(std::log(static_cast<double>(size.n) / wanted));
    if (usual == size.paths.end() || fast == size.paths.end() || distance > least_distance)
      continue;
    least_distance = distance;
    log.note(
        size_note::assumed + "fast_math",
        fmt::format("At n = {} the function takes {}, and {} with -ffast-math, which passed the "
                    "same check. The faster build counts.",
                    count_text(static_cast<double>(size.n)), time_text(usual->time_us),
                    time_text(fast->time_us)));
  }
}

int time_kernel(const KernelRequest& request) {
  const double start = now_seconds();
  SizeRange range(request.sweep.sizes.empty() ? "256..4M" : request.sweep.sizes);
  range.is_open = request.sweep.sizes.empty();
  const FunctionSource function(request.function_file, request.cflags);
  // Ctrl-C must not leave the temporary folder behind.
  const InterruptCatcher interrupt;
  fmt::print(stderr, "Building the kernel and the function\n");
  user::Description kernel = asked_kernel(request);
  if (!request.function.empty()) kernel.name = request.function;
  if (!std::ranges::all_of(request.function, [](char c) { return is_in_name(c) || c == ':'; }))
    throw InputError(fmt::format("--function {} is no function's name", excerpt(kernel.name)));
  const TemporaryFolder scratch;
  kernel = bind_flags(kernel, request.call, function.parameters_of(kernel.name, scratch.path()));
  const SweptWork work{
      .name = kernel.name,
      .cpu_side = "The CPU function " + kernel.name,
      .offload_side = kernel.launches.size() > 1 ? "The kernels " + request.kernels
                                                 : "The kernel " + kernel.launches[0].kernel,
      .bytes = [&](std::int64_t n) { return user::Sizes(kernel, n).total_bytes(); }};
  fit_to_memory(range, work);
  const std::string cpu_build = function.build(kernel, scratch.path());
  write_file_atomically(scratch.path() / "kernel", kernel.packed());

  SupervisorOptions options = sweep_time_limits(request.sweep.quick, now_seconds() - start);
  options.device = request.device;
  options.user_kernel = scratch.path() / "kernel";
  Supervisor supervisor(options);
  note_request(supervisor.log(), kernel, cpu_build);
  return sweep_and_answer(supervisor, work, range, request.sweep, note_both_builds);
}

}  // namespace

void add_check_kernel(Command parent) {
  const auto request = std::make_shared<KernelRequest>();
  Command command = parent.subcommand(
      "check-kernel", "Build an OpenCL source file, and show the build log with its own name",
      {"breakeven check-kernel blur.cl",
       "breakeven check-kernel blur.cl --device nvidia --options \"-DRADIUS=3 -Werror\""});
  command.option("file", request->kernel_file, "OpenCL C source; includes are looked for beside it",
                 Command::Need::required);
  command.option("--device", request->device, device_option_help);
  command.option("--options", request->options, "Options for the OpenCL compiler");
  command.action([request] { return check_kernel(*request); });
}

void add_time_kernel(Command parent) {
  const auto request = std::make_shared<KernelRequest>();
  Command command = parent.subcommand(
      "time-kernel", "Find the size from which your OpenCL kernel beats your C or C++ function",
      {"breakeven time-kernel saxpy.cl saxpy.c --value a=0.5 --quick",
       "breakeven time-kernel fir.cl fir.c --length x=n+63 --length taps=64 --out y --once taps",
       "breakeven time-kernel nbody.cl nbody.c --kernel accelerate,move --function nbody --steps "
       "10 --value dt=0.001 --sizes 16..4K"});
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
  command.option("--kernel", request->kernels,
                 "One of the file's kernels, or several in order: a,b");
  command.option("--function", request->function,
                 "The function's name (default: the first kernel's)");
  command.option("--steps", call.steps,
                 "Launches between an upload and a download, and calls of the function");
  request->sweep.declare(command, "256..4M");
  each("--length", "NAME=EXPR", call.lengths, "An array's elements, such as x=n+63 (default: n)");
  each("--value", "NAME=EXPR", call.values,
       "A parameter that is no array, such as dx=1/n; an integer n gets the size");
  each("--data", "NAME=FILE", call.data, "An array's contents, as text or .bin (default: random)");
  each("--out", "NAME", call.outs, "An array that is only written, and so is not uploaded");
  each("--in", "NAME", call.ins, "An array that is only read, and so is not downloaded");
  each("--sum", "NAME", call.sums, "An output of partial sums, which the host adds up");
  each("--once", "NAME", call.onces, "An input that is uploaded once, before timing");
  each("--global", "[KERNEL=]EXPR", call.globals, "Work-items, such as n/4 or n,n (default: n)");
  each("--local", "[KERNEL=]EXPR", call.locals,
       "Work-items of a group (default: the driver's choice)");
  command.option("--tolerance", call.tolerance,
                 "Allowed relative error (default: 1e-4 for float, and none for integers)");
  command.option("--cflags", request->cflags, "Flags for $CC or $CXX, after -O3 -march=native");
  command.option("--options", request->options, "Options for the OpenCL compiler");
  command.option("--device", request->device, device_option_help);
  command.action([request] { return time_kernel(*request); });
}

}  // namespace breakeven
