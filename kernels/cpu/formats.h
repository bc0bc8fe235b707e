// Which kernels serve a weight format.
#pragma once

#include <cmath>

#include "breakeven/case.h"
#include "breakeven/executor.h"
#include "kernels/cpu/tiles.h"
#include "kernels/formats/int8/kernels.h"

namespace breakeven {

/// Ours, for a set that this processor has. Only int8 gains by a set's dot products.
const ProductKernels& product_kernels(const Matrix& matrix, InstructionSet set = best_dot_set(),
                                      Weights weights = Weights::once);

inline const Int8Kernels& int8_kernels() {
  static const Int8Kernels& kernels = dot_table_for<Int8Kernels>(best_dot_set());
  return kernels;
}

/// The time of one weight's multiply-adds for so many streams, where one of float32's takes 1.
inline double weight_use_cost(const Shape& shape, std::int64_t streams) {
  if (takes_tiles(shape, streams))
    return 1.25 * std::ceil(static_cast<double>(streams) / tile_side);
  return (shape.format().is_quantised ? 0.25 : 1) * static_cast<double>(streams);
}

}  // namespace breakeven
