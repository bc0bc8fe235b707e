// The kernels of the formats that are float32's dense layout with narrower weights.
#pragma once

#include <span>
#include <string_view>

#include "kernels/cpu/kernels.h"

namespace breakeven {

struct WidenedFormat {
  std::string_view name;
  ProductKernels products;
};

/// table_for<WidenedFormats>(best_set())
struct WidenedFormats {
  std::span<const WidenedFormat> all;
};

}  // namespace breakeven
