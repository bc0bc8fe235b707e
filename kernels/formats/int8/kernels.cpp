// Built once for each instruction set, those with dot products included.
#include "kernels/formats/int8/kernels.h"

#include "kernels/formats/int8/dense_batch.h"
#include "kernels/formats/int8/ends.h"
#include "kernels/formats/int8/lpcnet_order.h"
#include "kernels/formats/int8/sparse_batch.h"

namespace breakeven {
namespace {

void scaled(float* out, const void* weights, const int* idx, const float* scale, int rows, int cols,
            const float* x) {
  if (idx == nullptr) return dense_any(out, weights, scale, rows, cols, x);
  sparse_any(out, weights, idx, scale, rows, cols, x);
}

template <bool large_pairs>
constexpr ProductKernels products{
    {dense<large_pairs>, sparse<large_pairs>}, dense_batch<large_pairs>, sparse_batch<large_pairs>};

constexpr StreamKernels lpcnet_kernels() {
  if (lanes > group_rows || this_set == InstructionSet::avx_vnni) return {};
  return {lpcnet_dense, lpcnet_sparse};
}

}  // namespace

template <>
const Int8Kernels& compiled_table<Int8Kernels, this_set>() {
  static constexpr Int8Kernels table{products<false>,
                                     pairs_saturate ? &products<pairs_saturate> : nullptr,
                                     scaled,
                                     lpcnet_kernels(),
                                     quantise_all,
                                     accumulate_all,
                                     largest_magnitude,
                                     multiply_all,
                                     rescale_all};
  return table;
}

}  // namespace breakeven
