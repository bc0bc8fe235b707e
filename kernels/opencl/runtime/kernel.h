// A kernel object with its arguments and its launch size.
#pragma once

#include <bit>

#include "kernels/opencl/runtime/shared_buffer.h"

namespace breakeven::opencl {

/// Each user makes its own: NVIDIA fails where one object is given SVM pointers and then buffers.
class Kernel {
 public:
  Kernel(const Runtime& runtime, const cl::Program& program, const std::string& name)
      : runtime_(&runtime),
        kernel_(create<cl::Kernel>("clCreateKernel", 0, program, name.c_str())) {}

  /// The largest work-group that this kernel can have.
  [[nodiscard]] std::size_t largest_group() const {
    std::size_t size = 0;
    check(kernel_.getWorkGroupInfo(runtime_->device(), CL_KERNEL_WORK_GROUP_SIZE, &size),
          "clGetKernelWorkGroupInfo");
    return std::max<std::size_t>(size, 1);
  }
  [[nodiscard]] std::size_t usual_group() const {
    return std::min<std::size_t>(256, std::bit_floor(largest_group()));
  }

  template <typename Value>
  void set(cl_uint index, const Value& value) {
    if constexpr (std::is_base_of_v<SharedBuffer, Value>) {
      value.bind(kernel_, index);
    } else {
      check(kernel_.setArg(index, value), "clSetKernelArg");
    }
  }

  void set_from([[maybe_unused]] cl_uint index, const auto&... values) {
    (set(index++, values), ...);
  }
  void set_arguments(const auto&... values) { set_from(0, values...); }

  void set_size(std::size_t groups, std::size_t group_size) {
    items_ = groups * group_size;
    group_size_ = group_size;
  }
  /// For a kernel with one work-item an element, which ignores those past the end.
  void cover(std::size_t elements, const auto&... arguments) {
    set_arguments(arguments...);
    const std::size_t group_size = usual_group();
    set_size(divide_up(elements, group_size), group_size);
  }

  void enqueue() const {
    check(runtime_->queue().enqueueNDRangeKernel(kernel_, cl::NullRange, items_, group_size_),
          "clEnqueueNDRangeKernel", items_, "work-items");
  }

 private:
  const Runtime* runtime_;
  cl::Kernel kernel_;
  std::size_t items_ = 1;
  std::size_t group_size_ = 1;
};

inline Kernel probe_kernel(Runtime& runtime, const std::string& name) {
  return {runtime, runtime.program({"probes.cl"}), name};
}

}  // namespace breakeven::opencl
