// The host's side of a network whose intermediates stay on the device.
#pragma once

#include <functional>
#include <memory>

#include "kernels/catalog.h"
#include "kernels/network/stack.h"
#include "kernels/opencl/runtime/shared_buffer.h"

namespace breakeven::opencl {

/// Some of the streams, with a queue of their own. In both buffers one stream follows another.
struct Lane {
  Runtime& runtime;
  int streams;
  SharedBuffer& x;
  SharedBuffer& out;
  const MemoryMode& mode;
};

/// The kernels that take a lane's streams from its `x` to its `out`.
class LaneKernels {
 public:
  virtual ~LaneKernels() = default;

  virtual void enqueue_all() = 0;
  /// Once the queue has finished: whether the pass has its outputs, or must be made again.
  virtual bool check_pass() { return true; }
  /// One call, after those before it, with its whole output in `seen`. `seen_before` has that of
  /// the last call.
  virtual void enqueue_one(std::size_t call, const cl::Buffer& seen,
                           const cl::Buffer& seen_before) = 0;
};

using LaneFactory = std::function<std::unique_ptr<LaneKernels>(const Lane&)>;

/// The lanes that are worth their launches: with several, the host copies for one while the device
/// computes another.
int useful_lanes(const Stack& stack, int streams, std::size_t launches);

struct Staging {
  int lanes = 1;
  /// Kernels write the output to device memory, and a copy command brings it back.
  bool copies_output = false;
  /// The most threads that copy large vectors on the host; 0 allows all.
  int cores = 0;
};

std::unique_ptr<NetworkExecutor> make_lanes(const Stack& stack, int streams, const Staging& staging,
                                            Runtime& runtime, const LaneFactory& make_kernels);

/// Why the network is too large for the memory, or for the kernels' 32-bit offsets.
SkipReason device_network_skip_reason(const Case& id, const DeviceInfo* device);

}  // namespace breakeven::opencl
