// Timing and checking any lpcnet_frame path in the same way.
#pragma once

#include "kernels/catalog.h"
#include "kernels/lpcnet/replay.h"

namespace breakeven {

/// The network of every trial.
const Network& benchmark_network();

/// One frame's inputs: features in (-1, 1), a stable filter, sharpening from 1 to 2, and a seed
/// that no other stream of the frame has. Stream s gets the same input whatever `streams` is.
std::vector<FrameInput> random_frame_inputs(int streams, std::uint32_t frame);

/// Resets the executor and runs `frames` frames. Only the first few streams get inputs of their
/// own; they are replayed in float64, and every other stream must equal its twin among them bit for
/// bit. That covers the whole output at a cost that hardly grows with `streams`. Throws
/// WrongAnswer.
ReplayErrors check_frames(FrameExecutor& executor, const Network& network, int streams, int frames);

std::unique_ptr<Trial> make_frame_trial(const FrameFactory& make, const Case& id,
                                        const DevicePtr& device);

/// For CatalogEntry::refuses: why host memory cannot hold a trial of this many streams, on a path
/// that itself keeps `bytes_per_stream` there.
SkipReason frame_trial_skip_reason(int streams, std::int64_t bytes_per_stream);

}  // namespace breakeven
