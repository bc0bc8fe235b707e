#include "kernels/user/opencl/program.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "breakeven/error.h"
#include "kernels/user/device.h"
#include "support/files.h"

namespace breakeven::user {
namespace {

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

std::string folder_of(const Source& source) {
  const std::string folder = std::filesystem::path(source.file).parent_path();
  return folder.empty() ? "." : folder;
}

cl::Program user_program(opencl::Runtime& runtime, const Source& source) {
  return runtime.remember(source.text, [&] {
    cl_int status = CL_SUCCESS;
    cl::Program program(runtime.context(), source.text, false, &status);
    opencl::check_created(program(), status, "clCreateProgramWithSource", source.text.size());
    const std::string options =
        fmt::format("-I {} {}", include_option_name(folder_of(source)), source.options);
    opencl::check(clBuildProgram(program(), 0, nullptr, options.c_str(), nullptr, nullptr),
                  "clBuildProgram", source.text.size(), "bytes of source");
    return program;
  });
}

}  // namespace

Device::Build build_source(const DevicePtr& device, const Source& source) {
  const std::string folder_option = include_option_name(folder_of(source));
  Device::Build build = device->try_build(source.text, source.file,
                                          fmt::format("-I {} {}", folder_option, source.options));
  build.log = log_with_folder(build.log, folder_option, printable(folder_of(source)));
  for (std::string& kernel : build.kernels) kernel = source_name(source, kernel);
  return build;
}

// PoCL's headers rename every built-in function, such as step and mix, with a macro.
std::string source_name(const Source& source, const std::string& name) {
  constexpr std::string_view prefix = "_cl_";
  const bool renamed = name.starts_with(prefix) && source.text.find(name) == std::string::npos;
  return renamed ? name.substr(prefix.size()) : name;
}

cl::Kernel kernel_of(opencl::Runtime& runtime, const Source& source, const std::string& name) {
  std::vector<cl::Kernel> kernels;
  opencl::check(user_program(runtime, source).createKernels(&kernels), "clCreateKernelsInProgram");
  for (const cl::Kernel& kernel : kernels) {
    if (source_name(source, kernel.getInfo<CL_KERNEL_FUNCTION_NAME>()) == name) return kernel;
  }
  throw DeviceError("the driver has lost the kernel " + name);
}

}  // namespace breakeven::user
