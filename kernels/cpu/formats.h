// Which kernels serve a weight format.
#pragma once

#include "breakeven/case.h"
#include "breakeven/executor.h"
#include "kernels/formats/int8/kernels.h"

namespace breakeven {

/// Ours, for a set that this processor has. Only int8 gains by a set's dot products.
const ProductKernels& product_kernels(const Matrix& matrix, InstructionSet set = best_dot_set(),
                                      Weights weights = Weights::once);

inline const Int8Kernels& int8_kernels() {
  static const Int8Kernels& kernels = dot_table_for<Int8Kernels>(best_dot_set());
  return kernels;
}

/// The time of a multiply-add in a batch, where float32's is 1.
inline double multiply_add_cost(const WeightFormat& format) {
  return format.is_quantised ? 0.25 : 1;
}

}  // namespace breakeven
