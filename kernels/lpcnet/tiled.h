// cpu_simd and cpu_threads: tiles of a few streams, each through its whole frame on one core.
#pragma once

#include <memory>

#include "kernels/cpu/instruction_set.h"
#include "kernels/lpcnet/frame.h"

namespace breakeven {

/// The network must outlive it. `threads` is 1, or at most pool_threads().
std::unique_ptr<FrameExecutor> make_tiled_frame(const Network& network, int streams,
                                                InstructionSet set, int threads);

std::int64_t tiled_frame_bytes_per_stream();

}  // namespace breakeven
