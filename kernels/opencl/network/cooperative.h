// Neighbouring calls with a small batch, as one launch whose work-groups wait for each other.
#pragma once

#include <optional>

#include "kernels/opencl/network/calls.h"
#include "kernels/opencl/runtime/kernel.h"

namespace breakeven::opencl {

/// What is otherwise chosen for the device.
struct Cooperation {
  std::optional<int> groups;  ///< of one stream
  /// Counts the passes in which a group gave up waiting.
  std::shared_ptr<int> failures = std::make_shared<int>();
};

/// Floats in a buffer, where one stream follows another.
struct StreamFloats {
  cl::Buffer buffer;
  std::int64_t length = 0;  ///< of one stream
};

class CooperativeCalls {
 public:
  CooperativeCalls(const Stack& stack, int streams, Runtime& runtime, const MemoryMode& mode,
                   Cooperation choices);

  /// Calls that all join, from `x` to `out`, in one launch unless an earlier pass has failed.
  void enqueue(int first, int last, const StreamFloats& x, const StreamFloats& out);
  /// The same in launches in which nothing waits. Without an `x`, the call before has just run.
  void enqueue_apart(int first, int last, const StreamFloats& x, const StreamFloats& out);

  void end_pass() { failed_->to_host(Wait::no); }
  /// Once the queue has finished: whether the pass's outputs are right. If not, the next passes
  /// run their calls apart, which gives the same bits.
  bool check_pass();

 private:
  [[nodiscard]] cl::Buffer plan_turns(Runtime& runtime);
  void launch(int first, int last, const StreamFloats& x, const StreamFloats& out);

  int streams_;
  Cooperation choices_;
  int group_size_;
  int groups_;
  PackedWeights weights_;
  Kernel kernel_;
  std::vector<bool> gives_local_;
  cl::Buffer turns_;
  cl::Buffer words_;
  std::unique_ptr<SharedBuffer> failed_;
  cl_uint tag_ = 0;
  int safe_passes_ = 0;
  int next_safe_passes_ = 2;
};

}  // namespace breakeven::opencl
