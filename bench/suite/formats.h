// The weight formats that a run or a benchmark measures.
#pragma once

#include <string>
#include <vector>

#include "breakeven/shape.h"

namespace breakeven {

/// Each once.
using Formats = std::vector<const WeightFormat*>;

/// Adds those of a list such as "int8,float16". Throws InputError for an unknown name.
void add_formats(Formats& formats, std::string list);

/// Those of `shapes` that the format can hold, in that format.
std::vector<Shape> in_format(const std::vector<Shape>& shapes, const WeightFormat& format);

/// Each shape of the built-in quantised workloads, once. A few are float32.
std::vector<Shape> quantised_workload_shapes();

}  // namespace breakeven
