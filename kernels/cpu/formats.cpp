#include "kernels/cpu/formats.h"

#include <fmt/format.h>

#include "breakeven/error.h"
#include "kernels/formats/int8/kernels.h"
#include "kernels/formats/widened.h"

namespace breakeven {

const ProductKernels& product_kernels(const WeightFormat& format, InstructionSet set) {
  if (format.is_quantised) return dot_table_for<Int8Kernels>(set).products;
  if (&format == &float32_format()) return table_for<CpuKernels>(base_set(set)).products;
  for (const WidenedFormat& widened : table_for<WidenedFormats>(base_set(set)).all) {
    if (widened.name == format.name) return widened.products;
  }
  throw InputError(fmt::format("the CPU has no kernels for {} weights", format.name));
}

}  // namespace breakeven
