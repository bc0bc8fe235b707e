// Choosing among the forms of the dot product of four bytes that int8/dot.cl has.
#pragma once

#include <string>
#include <vector>

#include "kernels/opencl/runtime/runtime.h"

namespace breakeven::opencl {

/// The definitions that select each form which this device may have, the preferred one first. The
/// portable form needs none, and is not among them.
std::vector<std::string> dot_product_candidates(const DeviceInfo& device);

/// Whether the form that these definitions select builds and gives right sums, for inputs with this
/// offset. What a device claims, or its vendor, does not settle that.
bool dot_product_works(Runtime& runtime, const std::string& definitions, int input_offset);

/// dot.cl in the first form that works here, which is found once.
Sources fastest_dot_product(Runtime& runtime);

}  // namespace breakeven::opencl
