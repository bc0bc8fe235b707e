// cpu_lpcnet and the memory modes: the frame as LPCNet writes it, with a call for each product.
#pragma once

#include <memory>
#include <string>

#include "kernels/catalog.h"
#include "kernels/cpu/instruction_set.h"
#include "kernels/lpcnet/frame.h"

namespace breakeven {

/// The products run on `path`: stream by stream on the host, and for all streams in one call on a
/// device. Everything else runs on one host core, vectorised for `set`. The network must outlive
/// it.
std::unique_ptr<FrameExecutor> make_call_by_call_frame(const Network& network, int streams,
                                                       const std::string& path,
                                                       const DevicePtr& device, InstructionSet set);

/// Why the host or the device cannot hold that many streams.
SkipReason call_by_call_skip_reason(const Case& id, const DeviceInfo* device);

}  // namespace breakeven
