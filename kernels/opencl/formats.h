// The device code of a weight format, which is found by its name under kernels/formats/.
#pragma once

#include <string>
#include <vector>

#include "breakeven/weight_format.h"
#include "kernels/opencl/runtime/runtime.h"

namespace breakeven::opencl {

/// What defines the names that cl/floating.cl lists, and BLOCK_ROWS, BLOCK_COLS, HAS_SPARSE and
/// IS_QUANTISED. It comes after inline.cl.
Sources format_sources(Runtime& runtime, const WeightFormat& format);

/// What a kernel needs to write the input of a layer of this format. Nothing where that is floats.
Sources rounding_sources(const WeightFormat& format);

Sources joined(const std::vector<Sources>& parts);

}  // namespace breakeven::opencl
