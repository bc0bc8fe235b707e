// A user's kernels, ready to run in their order at one size.
#pragma once

#include "kernels/opencl/runtime/shared_buffer.h"
#include "kernels/user/problem.h"

namespace breakeven::user {

/// Its errors are DeviceErrors that name the flag, the sizes and the device's limit.
class Launches {
 public:
  /// Sets the values and the local memory.
  Launches(opencl::Runtime& runtime, const UserProblem& problem);

  /// In every kernel that has this parameter.
  void bind(std::size_t parameter, const opencl::SharedBuffer& buffer);
  void enqueue(std::int64_t steps) const;

 private:
  opencl::Runtime* runtime_;
  const UserProblem* problem_;
  std::vector<cl::Kernel> kernels_;
};

}  // namespace breakeven::user
