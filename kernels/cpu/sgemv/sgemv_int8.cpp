// The C drop-in's int8 functions.
#include "breakeven/sgemv.h"
#include "kernels/cpu/sgemv/chosen.h"
#include "kernels/formats/int8/kernels.h"

namespace breakeven {
namespace {

const Int8Kernels& best_int8_kernels() {
  return *chosen_once([] { return &dot_table_for<Int8Kernels>(best_dot_set()); });
}

}  // namespace
}  // namespace breakeven

void breakeven_sgemv_accum8x4(float* out, const int8_t* w, int rows, int cols, int col_stride,
                              const float* x) {
  if (rows < 1 || cols < 1) return;
  breakeven::best_int8_kernels().products.one_stream.dense(out, w, rows, cols, col_stride, x);
}

void breakeven_sparse_sgemv_accum8x4(float* out, const int8_t* w, int rows, int cols,
                                     const int* idx, const float* x) {
  if (rows < 1 || cols < 1) return;
  breakeven::best_int8_kernels().products.one_stream.sparse(out, w, rows, cols, idx, x);
}

void breakeven_cgemv8x4(float* out, const int8_t* w, const float* scale, int rows, int cols,
                        const float* x) {
  if (rows < 1 || cols < 1) return;
  breakeven::best_int8_kernels().scaled(out, w, nullptr, scale, rows, cols, x);
}

void breakeven_sparse_cgemv8x4(float* out, const int8_t* w, const int* idx, const float* scale,
                               int rows, int cols, const float* x) {
  if (rows < 1 || cols < 1) return;
  breakeven::best_int8_kernels().scaled(out, w, idx, scale, rows, cols, x);
}
