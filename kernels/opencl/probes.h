// The cases that time the device and the bus alone: launches, transfers and the operators' rates.
#pragma once

#include "kernels/catalog.h"
#include "kernels/opencl/runtime/shared_buffer.h"

namespace breakeven::opencl {

std::unique_ptr<Trial> make_probe(const Case& id, Runtime& runtime, const MemoryMode& mode);

SkipReason probe_skip_reason(const Case& id, const DeviceInfo* device);

}  // namespace breakeven::opencl
