#include "kernels/user/opencl/launches.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <utility>

#include "breakeven/error.h"
#include "kernels/user/opencl/program.h"

namespace breakeven::user {
namespace {

// Asked before the launch, since some drivers end the process there.
void check_local_memory(const opencl::Runtime& runtime, const cl::Kernel& kernel,
                        const std::string& name) {
  const auto bytes = kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(runtime.device());
  if (std::cmp_less_equal(bytes, runtime.info().local_memory_bytes)) return;
  throw DeviceError(fmt::format(
      "{} needs {} bytes of local memory, and the device's limit is {}; shorten its local arrays, "
      "in the source or with --length",
      name, bytes, runtime.info().local_memory_bytes));
}

// Asked after the refusal, since NVIDIA's driver launches more than it says that a kernel can take.
std::string refusal_cause(const opencl::Runtime& runtime, const cl::Kernel& kernel,
                          std::vector<std::size_t> local) {
  if (local.empty()) return "";
  const auto required =
      kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(runtime.device());
  const auto sides = runtime.device().getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
  const auto own_most = kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(runtime.device());
  local.resize(required.size(), 1);
  if (required[0] != 0 && !std::ranges::equal(local, required))
    return fmt::format("; its source requires --local {}", fmt::join(required, ","));
  const double items = std::accumulate(local.begin(), local.end(), 1.0, std::multiplies<double>());
  const std::string group = fmt::format("; --local makes groups of {} work-items", items);
  if (items > static_cast<double>(runtime.info().max_work_group_size))
    return fmt::format("{}, and the device's limit is {}", group,
                       runtime.info().max_work_group_size);
  if (!std::equal(local.begin(), local.end(), sides.begin(), std::less_equal<>()))
    return fmt::format("; the device's limit for each side of --local is {}",
                       fmt::join(sides, ","));
  return fmt::format("{}, and the device's limit for this kernel is {}", group, own_most);
}

}  // namespace

Launches::Launches(opencl::Runtime& runtime, const UserProblem& problem)
    : runtime_(&runtime), problem_(&problem) {
  const Description& user = problem.kernel();
  for (const Launch& launch : user.launches) {
    cl::Kernel& kernel = kernels_.emplace_back(kernel_of(runtime, user.source, launch.kernel));
    for (cl_uint i = 0; i < launch.arguments.size(); ++i) {
      const Parameter& parameter = user.parameters[launch.arguments[i]];
      if (parameter.has_buffer()) continue;
      const Argument& argument = problem.start()[launch.arguments[i]];
      opencl::check(
          kernel.setArg(i, argument.bytes(), parameter.is_array() ? nullptr : argument.data()),
          "clSetKernelArg", argument.bytes());
    }
    check_local_memory(runtime, kernel, launch.kernel);
  }
}

void Launches::bind(std::size_t parameter, const opencl::SharedBuffer& buffer) {
  for (std::size_t k = 0; k < kernels_.size(); ++k) {
    const std::vector<std::size_t>& arguments = problem_->kernel().launches[k].arguments;
    const auto found = std::ranges::find(arguments, parameter);
    if (found != arguments.end())
      buffer.bind(kernels_[k], static_cast<cl_uint>(found - arguments.begin()));
  }
}

void Launches::enqueue(std::int64_t steps) const {
  for (std::size_t i = 0; i < steps * kernels_.size(); ++i) {
    const std::size_t k = i % kernels_.size();
    const auto& [global, local] = problem_->sizes().grids[k];
    const cl_int status = clEnqueueNDRangeKernel(
        runtime_->queue()(), kernels_[k](), global.size(), nullptr, global.data(),
        local.empty() ? nullptr : local.data(), 0, nullptr, nullptr);
    if (status == CL_SUCCESS) continue;
    throw DeviceError(fmt::format("the device refuses to launch {} with --global {}{}{}{} ({})",
                                  problem_->kernel().launches[k].kernel, fmt::join(global, ","),
                                  local.empty() ? "" : " --local ", fmt::join(local, ","),
                                  refusal_cause(*runtime_, kernels_[k], local),
                                  opencl::describe_error(status, "clEnqueueNDRangeKernel")));
  }
}

}  // namespace breakeven::user
