// A user's source as a program on the device, and what the driver says of its parameters.
#pragma once

#include "kernels/opencl/runtime/runtime.h"
#include "kernels/user/description.h"

namespace breakeven::user {

/// By the source's name. The program is built once, from a source that `build_source` has accepted.
cl::Kernel kernel_of(opencl::Runtime& runtime, const Source& source, const std::string& name);

}  // namespace breakeven::user
