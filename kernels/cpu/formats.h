// Which kernels serve a weight format.
#pragma once

#include "breakeven/weight_format.h"
#include "kernels/cpu/kernels.h"

namespace breakeven {

/// Ours, for a set that this processor has. Only int8 gains by a set's dot products.
const ProductKernels& product_kernels(const WeightFormat& format,
                                      InstructionSet set = best_dot_set());

/// The time of a multiply-add in a batch, where float32's is 1.
inline double multiply_add_cost(const WeightFormat& format) {
  return format.is_quantised ? 0.25 : 1;
}

}  // namespace breakeven
