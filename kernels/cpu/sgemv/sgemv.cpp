// The C drop-in's float32 functions.
#include "breakeven/sgemv.h"

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/sgemv/chosen.h"

namespace breakeven {
namespace {

const StreamKernels& float32_kernels() {
  return chosen_once([] { return &table_for<CpuKernels>(best_set()); })->products.one_stream;
}

}  // namespace
}  // namespace breakeven

void breakeven_sgemv_accum16(float* out, const float* weights, int rows, int cols, int col_stride,
                             const float* x) {
  if (rows > 0 && cols > 0) {
    breakeven::float32_kernels().dense(out, weights, rows, cols, col_stride, x);
  }
}

void breakeven_sparse_sgemv_accum16(float* out, const float* weights, int rows, const int* idx,
                                    const float* x) {
  if (rows > 0) breakeven::float32_kernels().sparse(out, weights, rows, /*cols=*/0, idx, x);
}
