// cl_persistent: a persistent kernel that is fed through shared memory, with no launch per call.
#pragma once

#include "kernels/catalog.h"
#include "kernels/opencl/runtime/runtime.h"

namespace breakeven::opencl {

/// Throws DeviceError where the handshake shows that this device cannot do it.
std::unique_ptr<Executor> make_persistent_executor(const Matrix& matrix, Runtime& runtime);

/// The kernel keeps a call's whole input in local memory, and is only for small products.
SkipReason persistent_skip_reason(const Case& id, const DeviceInfo* device);

}  // namespace breakeven::opencl
