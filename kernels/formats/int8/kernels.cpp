// Built once for each instruction set, those with dot products included.
#include "kernels/formats/int8/kernels.h"

#include "kernels/formats/int8/dense_batch.h"
#include "kernels/formats/int8/lpcnet_order.h"
#include "kernels/formats/int8/sparse.h"

namespace breakeven {
namespace {

void scaled(float* out, const void* weights, const int* idx, const float* scale, int rows, int cols,
            const float* x) {
  if (idx == nullptr) return dense_stream(out, weights, scale, rows, cols, x);
  sparse_stream(out, weights, idx, scale, rows, cols, x);
}

constexpr StreamKernels lpcnet_kernels() {
  if (lanes > group_rows || this_set == InstructionSet::avx_vnni) return {};
  return {lpcnet_dense, lpcnet_sparse};
}

}  // namespace

template <>
const Int8Kernels& compiled_table<Int8Kernels, this_set>() {
  static constexpr Int8Kernels table{
      {{dense, sparse}, dense_batch, sparse_batch}, scaled, lpcnet_kernels()};
  return table;
}

}  // namespace breakeven
