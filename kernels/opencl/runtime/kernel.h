// A kernel object with its arguments and its launch size.
#pragma once

#include <string>
#include <type_traits>

#include "kernels/opencl/runtime/runtime.h"
#include "kernels/opencl/runtime/shared_buffer.h"

namespace breakeven::opencl {

/// Each user makes its own: NVIDIA fails where one object is given SVM pointers and then buffers.
class Kernel {
 public:
  Kernel(const Runtime& runtime, const cl::Program& program, const std::string& name);

  /// The largest work-group that this kernel can have.
  [[nodiscard]] std::size_t largest_group() const;
  /// 256 work-items, or the largest power of two that this kernel can have.
  [[nodiscard]] std::size_t usual_group() const;

  template <typename Value>
  void set(cl_uint index, const Value& value) {
    if constexpr (std::is_base_of_v<SharedBuffer, Value>) {
      value.bind(kernel_, index);
    } else {
      check(kernel_.setArg(index, value), "clSetKernelArg");
    }
  }

  template <typename... Values>
  void set_arguments(const Values&... values) {
    cl_uint index = 0;
    (set(index++, values), ...);
  }

  void set_size(std::size_t groups, std::size_t group_size) {
    items_ = groups * group_size;
    group_size_ = group_size;
  }
  /// For a kernel with one work-item an element, which ignores those past the end.
  void cover(std::size_t elements);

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

}  // namespace breakeven::opencl
