#include "kernels/opencl/runtime/kernel.h"

#include <algorithm>
#include <bit>

namespace breakeven::opencl {

Kernel::Kernel(const Runtime& runtime, const cl::Program& program, const std::string& name)
    : runtime_(&runtime) {
  cl_int status = CL_SUCCESS;
  kernel_ = cl::Kernel(program, name.c_str(), &status);
  check_created(kernel_(), status, "clCreateKernel");
}

std::size_t Kernel::largest_group() const {
  std::size_t size = 0;
  check(kernel_.getWorkGroupInfo(runtime_->device(), CL_KERNEL_WORK_GROUP_SIZE, &size),
        "clGetKernelWorkGroupInfo");
  return std::max<std::size_t>(size, 1);
}

std::size_t Kernel::usual_group() const {
  return std::min<std::size_t>(256, std::bit_floor(largest_group()));
}

void Kernel::cover(std::size_t elements) {
  const std::size_t group_size = usual_group();
  set_size(divide_up(elements, group_size), group_size);
}

}  // namespace breakeven::opencl
