// Built once for each instruction set.
#include "kernels/cpu/kernels.h"

#include "kernels/cpu/simd/dense_batch.h"
#include "kernels/cpu/simd/lpcnet_order.h"
#include "kernels/cpu/simd/sparse.h"

namespace breakeven {
namespace {

float sum(const float* values, std::size_t count) {
  constexpr std::size_t step = chains_in_flight * lanes;
  Vector sums[chains_in_flight][1][1];
  clear(sums);
  for (; count >= step; count -= step, values += step) {
    BREAKEVEN_UNROLL
    for (int v = 0; v < chains_in_flight; ++v) sums[v][0][0] += load(values + v * lanes);
  }
  for (; count >= lanes; count -= lanes, values += lanes) sums[0][0][0] += load(values);
  float parts[lanes] = {};
  add_sums(sums, {.out = parts, .rows = lanes});
  BREAKEVEN_UNROLL
  for (int half = lanes / 2; half > 0; half /= 2) {
    for (int lane = 0; lane < half; ++lane) parts[lane] += parts[lane + half];
  }
  for (; count > 0; --count) parts[0] += *values++;
  return parts[0];
}

}  // namespace

template <>
const CpuKernels& compiled_table<CpuKernels, this_set>() {
  static constexpr CpuKernels table{dense,        sparse,        dense_batch, sparse_batch,
                                    lpcnet_dense, lpcnet_sparse, sum};
  return table;
}

}  // namespace breakeven
