#include "kernels/user/opencl/program.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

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

}  // namespace

Device::Build build_source(const DevicePtr& device, const Source& source) {
  const std::string folder_option = include_option_name(folder_of(source));
  Device::Build build = device->try_build(source.text, source.file,
                                          fmt::format("-I {} {}", folder_option, source.options));
  build.log = log_with_folder(build.log, folder_option, printable(folder_of(source)));
  return build;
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

cl::Kernel kernel_of(const cl::Program& program, const std::string& name) {
  cl_int status = CL_SUCCESS;
  cl::Kernel kernel(program, name.c_str(), &status);
  opencl::check_created(kernel(), status, "clCreateKernel");
  return kernel;
}

}  // namespace breakeven::user
