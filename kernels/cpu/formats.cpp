#include "kernels/cpu/formats.h"

#include <fmt/format.h>

#include "breakeven/error.h"
#include "kernels/formats/widened.h"
#include "kernels/matrix.h"

namespace breakeven {

const ProductKernels& product_kernels(const Matrix& matrix, InstructionSet set, Weights weights) {
  const WeightFormat& format = matrix.shape.format();
  if (format.is_quantised) {
    const auto& kernels = dot_table_for<Int8Kernels>(set);
    const bool may_saturate = kernels.for_large_pairs != nullptr &&
                              (weights == Weights::each_call || has_large_pairs(matrix));
    return may_saturate ? *kernels.for_large_pairs : kernels.products;
  }
  if (&format == &float32_format()) return table_for<CpuKernels>(base_set(set)).products;
  for (const WidenedFormat& widened : table_for<WidenedFormats>(base_set(set)).all) {
    if (widened.name == format.name) return widened.products;
  }
  throw InputError(fmt::format("the CPU has no kernels for {} weights", format.name));
}

}  // namespace breakeven
