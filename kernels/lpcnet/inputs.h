// Seeded inputs for the frame.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/lpcnet/frame.h"

namespace breakeven {

/// One frame's inputs: features in (-1, 1), a stable filter, sharpening from 1 to 2, and a seed
/// that no other stream of the frame has. Stream s gets the same input whatever `streams` is.
std::vector<FrameInput> random_frame_inputs(int streams, std::uint32_t frame);

}  // namespace breakeven
