// A layer's activation as kernels take it: table_for<ActivationKernels>(best_set()).
#pragma once

#include <cstddef>

#include "kernels/cpu/instruction_set.h"

namespace breakeven {

/// The OpenCL kernels have the same numbers.
enum class ResponseCurve { bounded_line, tanh, sigmoid };

/// No activation, ReLU and a clamp are all a line between bounds. Every curve keeps a NaN.
struct Response {
  ResponseCurve curve;
  float low;
  float high;
};

struct ActivationKernels {
  void (*activate)(float* values, std::size_t count, const Response& response);
};

}  // namespace breakeven
