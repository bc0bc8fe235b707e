// What a device's own figures do not say, found by running small kernels once.
#pragma once

#include "kernels/opencl/runtime/kernel.h"

namespace breakeven::opencl {

/// Runs a kernel whose only buffer starts as `values`, and brings the buffer back into them.
template <typename Values>
void run_on(Runtime& runtime, Kernel& kernel, Values& values) {
  const std::size_t bytes = values.size() * sizeof values[0];
  const cl::Buffer buffer =
      runtime.new_buffer(bytes, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, values.data());
  kernel.set(0, buffer);
  kernel.enqueue();
  runtime.read(buffer, values.data(), bytes);
}

/// The compute units to size a launch by: no more than hold 1,024 work-items each at once. A unit
/// is a multiprocessor of at least so many to NVIDIA and AMD, and a vector unit of about 200 to
/// Intel.
int full_units(Runtime& runtime);

/// Build options that define NATIVE_RECIP, NATIVE_EXP2 and HARDWARE_FMA as 1 or 0: whether each
/// `native_` function is accurate to a few ulp here, and whether `fma` is more than an emulation.
std::string math_options(Runtime& runtime);

}  // namespace breakeven::opencl
