#include "kernels/opencl/runtime/runtime.h"

#include <fmt/ranges.h>

#include <sstream>

namespace breakeven::opencl {
namespace {

std::string_view embedded_source(const std::string& file) {
  static const std::map<std::string_view, std::string_view> sources = {
#include "sources.inc"
  };
  const auto found = sources.find(file);
  if (found == sources.end()) throw DeviceError(fmt::format("this build has no {}", file));
  return found->second;
}

}  // namespace

Sources joined(const std::vector<Sources>& parts) {
  Sources all;
  for (const Sources& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Runtime::Runtime(const cl::Device& device, DeviceInfo info, const cl::Context& context)
    : device_(device),
      info_(std::move(info)),
      context_(context() != nullptr
                   ? context
                   : create<cl::Context>("clCreateContext", 0, device, nullptr, nullptr, nullptr)) {
}

std::unique_ptr<Runtime> Runtime::with_own_queue() const {
  auto other = std::make_unique<Runtime>(device_, info_, context_);
  other->learnt_ = learnt_;
  return other;
}

void Runtime::finish() const {
  // Mesa 22's clFinish waits only for the commands that came after the last clFlush.
  if (is_rusticl_) check(queue_.enqueueMarkerWithWaitList(), "clEnqueueMarkerWithWaitList");
  check(queue_.finish(), "clFinish");
}

void* Runtime::extension_address(const char* name) const {
  cl_platform_id platform = nullptr;
  check(clGetDeviceInfo(device_(), CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, nullptr),
        "clGetDeviceInfo");
  void* address = clGetExtensionFunctionAddressForPlatform(platform, name);
  if (address == nullptr) throw DeviceError(fmt::format("the driver has no function {}", name));
  return address;
}

Device::Build Runtime::build(cl::Program& program, const JoinedSource& files,
                             const std::string& options) const {
  const std::string& source = files.text();
  program =
      create<cl::Program>("clCreateProgramWithSource", source.size(), context_, source, false);
  // The C call, because the wrapper's also fetches the log and can hide one error behind another.
  cl_device_id device = device_();
  const cl_int status = clBuildProgram(program(), 1, &device, options.c_str(), nullptr, nullptr);
  std::string log;
  if (program.getBuildInfo(device_, CL_PROGRAM_BUILD_LOG, &log) != CL_SUCCESS) log.clear();
  Build outcome{.succeeded = status == CL_SUCCESS, .log = files.tidy_log(log)};
  if (!outcome.succeeded) {
    outcome.error = describe_error(status, "clBuildProgram", source.size(), "bytes of source");
  }
  return outcome;
}

Device::Build Runtime::try_build(const std::string& source, const std::string& file_name,
                                 const std::string& options) {
  cl::Program program;
  JoinedSource file;
  file.append(file_name, source);
  Build outcome = build(program, file, options);
  if (!outcome.succeeded) return outcome;
  std::size_t count = 0;
  check(program.getInfo(CL_PROGRAM_NUM_KERNELS, &count), "clGetProgramInfo");
  std::string names;
  if (count > 0) check(program.getInfo(CL_PROGRAM_KERNEL_NAMES, &names), "clGetProgramInfo");
  std::istringstream list(names);
  for (std::string name; std::getline(list, name, ';');) outcome.kernels.push_back(name);
  return outcome;
}

cl::Program Runtime::program(const Sources& sources, const std::string& options) {
  return remember(fmt::format("{} {}", fmt::join(sources, " "), options), [&] {
    // Without -w, PoCL prints a count of warnings about its own headers on standard error.
    std::string all_options = options.empty() ? "-w" : "-w " + options;
    JoinedSource source;
    for (const std::string& part : sources) {
      if (part.starts_with('-')) {
        all_options += ' ' + part;
      } else if (part.starts_with('#')) {
        source.append("definitions", part);
      } else {
        source.append(part, embedded_source(part));
      }
    }
    cl::Program built;
    const Build outcome = build(built, source, all_options);
    if (outcome.succeeded) return built;
    throw DeviceError(
        fmt::format("{} does not build on {} with the options '{}': {}{}", sources.back(),
                    info_.name, all_options, outcome.error,
                    outcome.log.empty() ? "; the driver gave no build log" : '\n' + outcome.log));
  });
}

}  // namespace breakeven::opencl
