#include "kernels/user/opencl/program.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "kernels/opencl/runtime/kernel.h"
#include "kernels/user/device.h"
#include "support/files.h"
#include "support/require.h"

namespace breakeven::user {
namespace {

using opencl::check;
using opencl::Runtime;

// Drivers split their options at spaces and disagree about quotes, so a folder with an awkward
// name is reached through a descriptor. That stays open until the child process ends.
std::string include_option_name(const std::string& folder) {
  if (folder.find_first_of(" \t\n\"'\\") == std::string::npos && !folder.starts_with('-')) {
    return folder;
  }
  return fmt::format("/proc/{}/fd/{}", getpid(), open(folder.c_str(), O_PATH | O_DIRECTORY));
}

std::string folder_of(const Source& source) {
  const std::string folder = std::filesystem::path(source.file).parent_path();
  return folder.empty() ? "." : folder;
}

cl::Program user_program(Runtime& runtime, const Source& source) {
  return runtime.remember(source.text, [&] {
    auto program = opencl::create<cl::Program>("clCreateProgramWithSource", source.text.size(),
                                               runtime.context(), source.text, false);
    const std::string options =
        fmt::format("-I {} {}", include_option_name(folder_of(source)), source.options);
    check(clBuildProgram(program(), 0, nullptr, options.c_str(), nullptr, nullptr),
          "clBuildProgram", source.text.size(), "bytes of source");
    return program;
  });
}

// PoCL's headers rename every built-in function, such as step and mix, with a macro.
std::string source_name(const Source& source, const std::string& name) {
  constexpr std::string_view prefix = "_cl_";
  const bool renamed = name.starts_with(prefix) && source.text.find(name) == std::string::npos;
  return renamed ? name.substr(prefix.size()) : name;
}

// The driver gives a typedef's name and not its type. -1 / 2 tells the kinds apart: it is 0 for a
// signed integer, has the top bit clear for an unsigned one, and has it set for a real.
std::optional<ElementType> type_behind(const DevicePtr& device, Source source,
                                       const std::string& name) {
  source.text += fmt::format(
      "\nkernel void breakeven_type(global uchar* sizes, global {0}* value) {{\n"
      "  sizes[0] = sizeof({0});\n"
      "  sizes[1] = vec_step({0});\n"
      "  *value = ({0})(-1) / ({0})(2);\n"
      "}}\n",
      name);
  if (!build_source(device, source).succeeded) return {};
  Runtime& runtime = opencl::runtime_of(device);
  opencl::Kernel kernel(runtime, user_program(runtime, source), "breakeven_type");
  std::array<cl_uchar, sizeof(cl_long16)> sizes{};
  std::array<cl_uchar, sizeof(cl_long16)> value{};
  const std::array buffers = {runtime.new_buffer(sizes.size()), runtime.new_buffer(value.size())};
  kernel.set_arguments(buffers[0], buffers[1]);
  kernel.enqueue();
  runtime.read(buffers[0], sizes.data(), sizes.size());
  runtime.read(buffers[1], value.data(), value.size());
  const int lane_bytes = sizes[0] / std::max<int>(sizes[1], 1);
  const int top = value.at(lane_bytes - 1);
  const auto kind = top == 0     ? ElementType::Kind::signed_integer
                    : top < 0x80 ? ElementType::Kind::unsigned_integer
                                 : ElementType::Kind::real;
  return ElementType{kind, lane_bytes, sizes[1]};
}

template <typename Value>
Value argument_info(const cl::Kernel& kernel, cl_uint index, cl_kernel_arg_info what) {
  Value value{};
  check(kernel.getArgInfo(index, what, &value), "clGetKernelArgInfo");
  return value;
}

void read_qualifiers(Parameter& parameter, const Runtime& runtime, const cl::Kernel& kernel,
                     cl_uint index) {
  switch (argument_info<cl_uint>(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER)) {
    case CL_KERNEL_ARG_ADDRESS_PRIVATE:
      parameter.role = Role::value;
      return;
    case CL_KERNEL_ARG_ADDRESS_LOCAL:
      parameter.role = Role::local;
      parameter.most_bytes = runtime.info().local_memory_bytes;
      return;
    case CL_KERNEL_ARG_ADDRESS_CONSTANT:
      parameter.role = Role::input;
      check(runtime.device().getInfo(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, &parameter.most_bytes),
            "clGetDeviceInfo");
      return;
    default:
      const auto qualifiers =
          argument_info<cl_bitfield>(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
      parameter.role = (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0 ? Role::input : Role::both;
  }
}

Parameter read_parameter(const DevicePtr& device, const Source& source, const std::string& name,
                         const cl::Kernel& kernel, cl_uint index) {
  Parameter parameter{
      .name = source_name(source, argument_info<std::string>(kernel, index, CL_KERNEL_ARG_NAME)),
      .type_name =
          source_name(source, argument_info<std::string>(kernel, index, CL_KERNEL_ARG_TYPE_NAME))};
  read_qualifiers(parameter, opencl::runtime_of(device), kernel, index);
  parameter.type_name.erase(parameter.type_name.find_last_not_of("* ") + 1);
  auto type = ElementType::named(parameter.type_name);
  if (!type) type = type_behind(device, source, parameter.type_name);
  require(type.has_value(),
          "{}: the parameter '{}' of {} has the type {}; only numbers, vectors and arrays of them "
          "can be timed",
          source.file, parameter.name, name, parameter.type_name);
  parameter.type = *type;
  return parameter;
}

// Its place, which it shares with an earlier kernel's of the same name. They may differ in sign,
// and an array may be seen as vectors in one and as numbers in the other.
std::size_t add_parameter(Description& found, const Parameter& added, const std::string& kernel) {
  const auto known = std::ranges::find(found.parameters, added.name, &Parameter::name);
  if (known == found.parameters.end()) {
    found.parameters.push_back(added);
    return found.parameters.size() - 1;
  }
  const auto kind = [](const Parameter& each) {
    return std::tuple(each.type.is_real(), each.type.lane_bytes,
                      each.is_array() ? 0 : each.type.lanes, each.role == Role::local);
  };
  require(kind(*known) == kind(added),
          "{}: the parameter '{}' of {} has another type than in an earlier kernel; parameters of "
          "one name are one value or buffer, so rename it",
          found.source.file, added.name, kernel);
  if (added.role == Role::both) known->role = Role::both;
  known->most_bytes = std::max(known->most_bytes, added.most_bytes);
  return known - found.parameters.begin();
}

}  // namespace

Device::Build build_source(const DevicePtr& device, const Source& source) {
  const std::string folder_option = include_option_name(folder_of(source));
  Device::Build build = device->try_build(source.text, source.file,
                                          fmt::format("-I {} {}", folder_option, source.options));
  const std::string folder = printable(folder_of(source));
  for (std::size_t at = 0; (at = build.log.find(folder_option + "/", at)) != std::string::npos;
       at += folder.size())
    build.log.replace(at, folder_option.size(), folder);
  for (std::string& kernel : build.kernels) kernel = source_name(source, kernel);
  return build;
}

cl::Kernel kernel_of(Runtime& runtime, const Source& source, const std::string& name) {
  std::vector<cl::Kernel> kernels;
  check(user_program(runtime, source).createKernels(&kernels), "clCreateKernelsInProgram");
  for (const cl::Kernel& kernel : kernels) {
    if (source_name(source, kernel.getInfo<CL_KERNEL_FUNCTION_NAME>()) == name) return kernel;
  }
  throw DeviceError("the driver has lost the kernel " + name);
}

Description read_signature(const DevicePtr& device, const Source& source,
                           const std::vector<std::string>& kernels) {
  Runtime& runtime = opencl::runtime_of(device);
  Description found{.source = source, .name = kernels.front()};
  for (const std::string& name : kernels) {
    const cl::Kernel kernel = kernel_of(runtime, source, name);
    Launch& launch = found.launches.emplace_back(Launch{.kernel = name});
    cl_uint count = 0;
    check(kernel.getInfo(CL_KERNEL_NUM_ARGS, &count), "clGetKernelInfo");
    for (cl_uint i = 0; i < count; ++i) {
      launch.arguments.push_back(
          add_parameter(found, read_parameter(device, source, name, kernel, i), name));
    }
    std::array<std::size_t, 3> group{};
    check(kernel.getWorkGroupInfo(runtime.device(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE, &group),
          "clGetKernelWorkGroupInfo");
    for (const std::size_t side : group) {
      if (side != 0) launch.local.push_back(std::to_string(side));
    }
    while (launch.local.size() > 1 && launch.local.back() == "1") launch.local.pop_back();
  }
  return found;
}

}  // namespace breakeven::user
