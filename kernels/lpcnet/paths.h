// The frame's paths that the host drives. Each one's network must outlive it.
#pragma once

#include "kernels/cpu/instruction_set.h"
#include "kernels/lpcnet/frame_trial.h"

namespace breakeven {

/// Our CPU paths, and each memory mode call by call. The entries for products must be there.
void add_frame_paths(Catalog& entries);

/// cpu_simd and cpu_threads: tiles of a few streams, each through its whole frame on one core.
/// `threads` is 1, or at most pool_threads().
std::unique_ptr<FrameExecutor> make_tiled_frame(const Network& network, int streams,
                                                InstructionSet set, int threads);

/// The frame as LPCNet writes it, with a call for each product. The products run on `path`: stream
/// by stream on the host, and for all streams in one call on a device. Everything else runs on one
/// host core, vectorised for `set`.
std::unique_ptr<FrameExecutor> make_call_by_call_frame(const Network& network, int streams,
                                                       const std::string& path,
                                                       const DevicePtr& device, InstructionSet set);

/// Why either does not fit the memory.
SkipReason host_frame_skip_reason(const Case& id, const DeviceInfo* device);

}  // namespace breakeven
