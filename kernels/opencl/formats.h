// The device code of a weight format, which is found by its name under kernels/formats/.
#pragma once

#include "breakeven/weight_format.h"
#include "kernels/opencl/runtime/runtime.h"

namespace breakeven::opencl {

/// What defines the names that cl/floating.cl lists, and BLOCK_ROWS, BLOCK_COLS, HAS_SPARSE and
/// IS_QUANTISED. It comes after inline.cl.
Sources format_sources(Runtime& runtime, const WeightFormat& format);

/// What a kernel needs to write the input of a layer of this format. Nothing where that is floats.
Sources rounding_sources(const WeightFormat& format);

/// What selects each form of int8/dot.cl which this device may have, the preferred one first. The
/// portable form needs nothing, and is not among them.
std::vector<Sources> dot_product_candidates(const DeviceInfo& device);

/// Whether the form builds and gives right sums, for inputs with this
/// offset. What a device claims, or its vendor, does not settle that.
bool dot_product_works(Runtime& runtime, const Sources& form, int input_offset);

/// dot.cl in the first form that works here, which is found once.
Sources fastest_dot_product(Runtime& runtime);

/// Whether this file builds and gives right sums here, which is found once.
bool has_int8_tiles(Runtime& runtime);
inline constexpr const char* tile_file = "int8/tile.cl";

}  // namespace breakeven::opencl
