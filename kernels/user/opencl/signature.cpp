// Asking the driver for a kernel's parameters.
#include <fmt/format.h>

#include <array>

#include "breakeven/error.h"
#include "kernels/user/device.h"
#include "kernels/user/opencl/program.h"

namespace breakeven::user {
namespace {

using opencl::check;
using opencl::Runtime;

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
  cl::Kernel kernel = kernel_of(user_program(runtime, source), "breakeven_type");
  using Bytes = std::array<cl_uchar, sizeof(cl_long16)>;
  std::array<Bytes, 2> found{};
  const std::array buffers = {runtime.new_buffer(sizeof(Bytes)), runtime.new_buffer(sizeof(Bytes))};
  for (const cl_uint i : {0, 1}) check(kernel.setArg(i, buffers.at(i)), "clSetKernelArg");
  check(runtime.queue().enqueueNDRangeKernel(kernel, cl::NullRange, 1), "clEnqueueNDRangeKernel");
  for (const cl_uint i : {0, 1}) {
    check(runtime.queue().enqueueReadBuffer(buffers.at(i), CL_TRUE, 0, sizeof(Bytes), &found.at(i)),
          "clEnqueueReadBuffer");
  }
  const auto& [sizes, value] = found;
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

}  // namespace

Description read_signature(const DevicePtr& device, const Source& source, const std::string& name) {
  Runtime& runtime = opencl::runtime_of(device);
  const cl::Kernel kernel = kernel_of(user_program(runtime, source), name);
  Description found{.source = source, .name = name};
  cl_uint count = 0;
  check(kernel.getInfo(CL_KERNEL_NUM_ARGS, &count), "clGetKernelInfo");
  for (cl_uint i = 0; i < count; ++i) {
    Parameter parameter{
        .name = argument_info<std::string>(kernel, i, CL_KERNEL_ARG_NAME),
        .type_name = argument_info<std::string>(kernel, i, CL_KERNEL_ARG_TYPE_NAME)};
    read_qualifiers(parameter, runtime, kernel, i);
    parameter.type_name.erase(parameter.type_name.find_last_not_of("* ") + 1);
    auto type = ElementType::named(parameter.type_name);
    if (!type) type = type_behind(device, source, parameter.type_name);
    if (!type) {
      throw InputError(fmt::format(
          "{}: the parameter '{}' of {} has the type {}; only numbers, vectors and arrays of them "
          "can be timed",
          source.file, parameter.name, name, parameter.type_name));
    }
    parameter.type = *type;
    found.parameters.push_back(std::move(parameter));
  }
  std::array<std::size_t, 3> group{};
  check(kernel.getWorkGroupInfo(runtime.device(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE, &group),
        "clGetKernelWorkGroupInfo");
  for (const std::size_t side : group) {
    if (side != 0) found.local.push_back(std::to_string(side));
  }
  while (found.local.size() > 1 && found.local.back() == "1") found.local.pop_back();
  return found;
}

}  // namespace breakeven::user
