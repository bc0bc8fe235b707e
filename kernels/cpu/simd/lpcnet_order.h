// The baseline: LPCNet's loop order. It takes 16 rows, walks all their columns with one chain of
// multiply-adds for each vector, stores them, and takes the next 16.
#pragma once

#include "breakeven/shape.h"
#include "kernels/cpu/simd/vector.h"

namespace breakeven {
namespace {

template <bool fused>
[[gnu::always_inline]] inline Vector multiply_add(Vector weights, Vector x, Vector sum) {
  if (fused) return xsimd::fma(weights, x, sum);
  Vector::register_type product = weights * x;
  // The compiler cannot fuse what it does not see through.
#if defined(__x86_64__)
  asm("" : "+v"(product));
#else
  asm("" : "+w"(product));
#endif
  return sum + Vector(product);
}

template <bool fused, typename Weights, typename Factor>
[[gnu::always_inline]] inline void lpcnet_group(float* out, int count, const Weights& weights,
                                                const Factor& factor) {
  constexpr int vectors = block_rows / lanes;
  Vector sums[vectors];
  BREAKEVEN_UNROLL
  for (int v = 0; v < vectors; ++v) sums[v] = load(out + v * lanes);
  for (std::ptrdiff_t j = 0; j < count; ++j) {
    const Vector x(factor(j));
    BREAKEVEN_UNROLL
    for (int v = 0; v < vectors; ++v) {
      sums[v] = multiply_add<fused>(load(weights(j) + v * lanes), x, sums[v]);
    }
  }
  BREAKEVEN_UNROLL
  for (int v = 0; v < vectors; ++v) store(out + v * lanes, sums[v]);
}

// LPCNet has only whole groups. Here the rows that are left over take a scalar loop.
template <bool fused>
void lpcnet_dense(float* out, const float* weights, int rows, int cols, int col_stride,
                  const float* x) {
  int row = 0;
  for (; row + block_rows <= rows; row += block_rows) {
    lpcnet_group<fused>(
        out + row, cols, [&](std::ptrdiff_t j) { return weights + j * col_stride + row; },
        [&](std::ptrdiff_t j) { return x[j]; });
  }
  for (; row < rows; ++row) {
    float sum = out[row];
    for (std::ptrdiff_t j = 0; j < cols; ++j) sum += weights[j * col_stride + row] * x[j];
    out[row] = sum;
  }
}

template <bool fused>
void lpcnet_sparse(float* out, const float* weights, int rows, const int* idx, const float* x) {
  const auto add_next_group = [&](float* to) __attribute__((always_inline)) {
    const int count = *idx++;
    lpcnet_group<fused>(
        to, count, [&](std::ptrdiff_t j) { return weights + j * block_rows; },
        [&](std::ptrdiff_t j) { return x[idx[j]]; });
    idx += count;
    weights += std::ptrdiff_t{count} * block_rows;
  };
  for (; rows >= block_rows; rows -= block_rows, out += block_rows) add_next_group(out);
  if (rows == 0) return;
  float sums[block_rows] = {};
  add_next_group(sums);
  for (int row = 0; row < rows; ++row) out[row] += sums[row];
}

}  // namespace
}  // namespace breakeven
