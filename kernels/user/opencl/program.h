// A user's source as a program on the device.
#pragma once

#include "kernels/opencl/runtime/runtime.h"
#include "kernels/user/description.h"

namespace breakeven::user {

/// Built once, from a source that `build_source` has accepted.
cl::Program user_program(opencl::Runtime& runtime, const Source& source);

cl::Kernel kernel_of(const cl::Program& program, const std::string& name);

}  // namespace breakeven::user
