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

// Cuts the values into `runs` runs and reads them side by side. Returns how many it has read.
template <int runs, int vectors>
[[gnu::always_inline]] inline std::size_t add_runs(Vector (&sums)[chains_in_flight],
                                                   const float* values, std::size_t count) {
  constexpr std::size_t step = vectors * lanes;
  const std::size_t length = count / (runs * step) * step;
  for (std::size_t at = 0; at < length; at += step) {
    BREAKEVEN_UNROLL
    for (int i = 0; i < runs * vectors; ++i) {
      sums[i % chains_in_flight] += load(values + i / vectors * length + at + i % vectors * lanes);
    }
  }
  return runs * length;
}

float sum(const float* values, std::size_t count) {
  Vector sums[chains_in_flight];
  for (Vector& chain : sums) chain = Vector(0.0F);
  // One core gets the most from a near cache in one run, and from main memory in several.
  const std::size_t done = count < 4 * beyond_l2_floats
                               ? add_runs<1, chains_in_flight>(sums, values, count)
                               : add_runs<6, 2 * line_bytes / sizeof(Vector)>(sums, values, count);
  values += done;
  count -= done;
  for (; count >= lanes; count -= lanes, values += lanes) sums[0] += load(values);
  float parts[lanes];
  store(parts, fold<chains_in_flight>(sums));
  float total = fold<lanes>(parts);
  for (; count > 0; --count) total += *values++;
  return total;
}

// A kernel of this folder, with the parameters that all formats share.
template <auto kernel, typename... Rest>
void as_dense(float* out, const void* weights, Rest... rest) {
  kernel(out, static_cast<const float*>(weights), rest...);
}

template <auto kernel, typename... Rest>
void as_sparse(float* out, const void* weights, int rows, int /*cols*/, Rest... rest) {
  kernel(out, static_cast<const float*>(weights), rows, rest...);
}

template <bool fused>
constexpr StreamKernels lpcnet_kernels{as_dense<lpcnet_dense<fused>>,
                                       as_sparse<lpcnet_sparse<fused>>};

}  // namespace

template <>
const CpuKernels& compiled_table<CpuKernels, this_set>() {
  static constexpr CpuKernels table{.products = {{as_dense<dense>, as_sparse<sparse>},
                                                 as_dense<dense_batch>,
                                                 as_sparse<sparse_batch>},
                                    .near_batch = as_dense<near_batch>,
                                    .lpcnet_fused = lpcnet_kernels<true>,
                                    .lpcnet_unfused = lpcnet_kernels<false>,
                                    .sparse_8x4 = sparse_8x4,
                                    .sum = sum};
  return table;
}

}  // namespace breakeven
