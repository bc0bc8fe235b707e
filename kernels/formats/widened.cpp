// Built once for each instruction set.
#include "kernels/formats/widened.h"

#include "kernels/formats/bfloat16/widen.h"
#include "kernels/formats/float16/widen.h"
#include "kernels/formats/widening.h"

namespace breakeven {

template <>
const WidenedFormats& compiled_table<WidenedFormats, this_set>() {
  static constexpr WidenedFormat formats[] = {
      {"float16", widening_kernels<Float16>},
      {"bfloat16", widening_kernels<Bfloat16>},
  };
  static constexpr WidenedFormats table{formats};
  return table;
}

}  // namespace breakeven
