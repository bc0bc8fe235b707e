// Built once for each instruction set.
#include "kernels/cpu/kernels.h"

#include "kernels/cpu/simd/dense_batch.h"
#include "kernels/cpu/simd/lpcnet_order.h"
#include "kernels/cpu/simd/sparse.h"

namespace breakeven {
namespace {

// Adds in pairs, so that a short array's time is not that of one long chain.
template <int count, typename Value>
[[gnu::always_inline]] inline Value fold(const Value* values) {
  if constexpr (count == 1) {
    return *values;
  } else {
    return fold<count / 2>(values) + fold<count / 2>(values + count / 2);
  }
}

float sum(const float* values, std::size_t count) {
  constexpr std::size_t step = chains_in_flight * lanes;
  Vector sums[chains_in_flight];
  for (Vector& chain : sums) chain = Vector(0.0F);
  for (; count >= step; count -= step, values += step) {
    BREAKEVEN_UNROLL
    for (int v = 0; v < chains_in_flight; ++v) sums[v] += load(values + v * lanes);
  }
  for (; count >= lanes; count -= lanes, values += lanes) sums[0] += load(values);
  float parts[lanes];
  store(parts, fold<chains_in_flight>(sums));
  float total = fold<lanes>(parts);
  for (; count > 0; --count) total += *values++;
  return total;
}

}  // namespace

template <>
const CpuKernels& compiled_table<CpuKernels, this_set>() {
  static constexpr CpuKernels table{dense,        sparse,        dense_batch, sparse_batch,
                                    lpcnet_dense, lpcnet_sparse, sum};
  return table;
}

}  // namespace breakeven
