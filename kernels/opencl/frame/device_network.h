// The network's weights on a device, in the order in which the frame's kernels read them.
#pragma once

#include "kernels/lpcnet/network.h"
#include "kernels/opencl/runtime/runtime.h"

namespace breakeven::opencl {

struct DeviceNetwork {
  DeviceNetwork(const Network& network, const Runtime& runtime);

  cl::Buffer frame_layers;   ///< for frame_network.cl
  cl::Buffer sample_layers;  ///< sample_group.cl's Network
  // sample_group.cl's Sparse.
  cl::Buffer band_starts;
  cl::Buffer sparse_weights;
  cl::Buffer sparse_offsets;
  std::int64_t bytes = 0;
};

}  // namespace breakeven::opencl
