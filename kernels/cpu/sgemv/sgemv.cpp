// The C drop-in's float32 functions.
#include "breakeven/sgemv.h"

#include <algorithm>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/sgemv/chosen.h"

namespace breakeven {
namespace {

const CpuKernels& float32_kernels() {
  return *chosen_once([] { return &table_for<CpuKernels>(best_set()); });
}

}  // namespace
}  // namespace breakeven

void breakeven_sgemv_accum16(float* out, const float* weights, int rows, int cols, int col_stride,
                             const float* x) {
  if (rows < 1 || cols < 1) return;
  breakeven::float32_kernels().products.one_stream.dense(out, weights, rows, cols, col_stride, x);
}

void breakeven_sparse_sgemv_accum16(float* out, const float* weights, int rows, const int* idx,
                                    const float* x) {
  if (rows < 1) return;
  breakeven::float32_kernels().products.one_stream.sparse(out, weights, rows, /*cols=*/0, idx, x);
}

void breakeven_sgemv(float* out, const float* weights, int rows, int cols, int col_stride,
                     const float* x) {
  if (cols > 0) std::fill_n(out, rows, 0.0F);
  breakeven_sgemv_accum16(out, weights, rows, cols, col_stride, x);
}

void breakeven_sparse_sgemv8x4(float* out, const float* weights, const int* idx, int rows,
                               const float* x) {
  breakeven::float32_kernels().sparse_8x4(out, weights, idx, rows, x);
}
