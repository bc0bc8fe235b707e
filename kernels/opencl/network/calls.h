// What the kernels that take many calls in one launch share: network_call.cl, from the host's side.
#pragma once

#include "kernels/opencl/network/layer_image.h"
#include "kernels/opencl/runtime/runtime.h"

namespace breakeven::opencl {

/// network_call.cl's Call.
struct DeviceCall {
  cl_ulong weights_at;
  cl_int bias_at, index_at;
  cl_int rows, cols, items;
  cl_int slices;
  cl_int passed;
  cl_int curve;
  cl_float low, high;
  cl_int format, is_quantised;
  cl_float reciprocal;
  cl_int ranges_at;
};

/// A stack's layers in one buffer.
struct PackedWeights {
  /// Only the layers that `is_wanted`, where that is given.
  PackedWeights(Stack of, WeightOrder order, Runtime& runtime,
                const std::function<bool(const Shape&)>& is_wanted = {});

  /// Its `ranges_at` is 1 where the range must be found.
  [[nodiscard]] DeviceCall described(std::size_t call, int slices) const;
  /// `start`, then `each` once for every format, and then `kernels`.
  [[nodiscard]] cl::Program program(Runtime& runtime, const Sources& start, const char* each,
                                    const char* kernels, const std::string& options) const;

  Stack stack;
  std::vector<std::size_t> starts;
  std::vector<ImageLayout> layouts;
  cl::Buffer buffer;
};

}  // namespace breakeven::opencl
