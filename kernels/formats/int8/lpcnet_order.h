// The baseline: LPCNet's int8 loop. It takes 8 rows, walks their blocks four at a time with one
// chain of sums, stores them, and takes the next 8.
#pragma once

#include "kernels/cpu/kernels.h"
#include "kernels/formats/int8/sparse.h"

namespace breakeven {
namespace {

constexpr int lpcnet_cols = 1 << 16;

// `inputs` and `idx` are those of the group, and the weights move past it.
template <bool is_sparse>
[[gnu::always_inline]] inline Step lpcnet_group(Step sums, const std::int8_t*& weights,
                                                const int* idx, std::ptrdiff_t blocks,
                                                const std::uint8_t* inputs) {
  const auto add_block = [&]() __attribute__((always_inline)) {
    sums.add(repeated(is_sparse ? inputs + *idx++ : inputs), whole_step(weights));
    if (!is_sparse) inputs += block_cols;
    weights += block_bytes;
  };
  for (std::ptrdiff_t fours = blocks >> 2; fours != 0; --fours) {
    add_block();
    add_block();
    add_block();
    add_block();
  }
  for (blocks &= 3; blocks > 0; --blocks) add_block();
  return sums;
}

// For whole groups of rows.
template <bool is_sparse>
[[gnu::always_inline]] inline void lpcnet_groups(float* out, const std::int8_t* weights, int rows,
                                                 int cols, const int* idx, const float* x) {
  alignas(sizeof(Words)) std::uint8_t inputs[lpcnet_cols + spare_bytes];
  quantise</*is_bounded=*/false>({.inputs = inputs, .cols = cols}, x, 0);
  for (const float* end = out + rows; out != end; out += group_rows) {
    const std::ptrdiff_t blocks = is_sparse ? *idx++ : parts_of(cols, block_cols);
    Step sums;
    for (int v = 0; v < step_vectors; ++v) {
      sums.vectors[v] = rounded(read<Reals>(out + v * lanes) * int8::sum_unit);
    }
    sums = lpcnet_group<is_sparse>(sums, weights, idx, blocks, inputs);
    if (is_sparse) idx += blocks;
    for (int v = 0; v < step_vectors; ++v) {
      write(out + v * lanes, as_reals(sums.vectors[v]) * int8::sum_scale);
    }
  }
}

inline DenseProduct lpcnet_dense;
inline SparseProduct lpcnet_sparse;

// LPCNet has only whole groups, and at most 2,048 columns. A last partial group, and a far wider
// matrix, take our own kernels.
[[gnu::noinline]] inline void lpcnet_odd_shape(float* out, const std::int8_t* weights, int rows,
                                               int cols, const int* idx, const float* x) {
  const int whole = cols <= lpcnet_cols ? rows - rows % group_rows : 0;
  if (idx == nullptr) {
    if (whole > 0) lpcnet_dense(out, weights, whole, cols, 0, x);
    weights += whole / group_rows * (parts_of(cols, block_cols) * block_bytes);
    return dense_any(out + whole, weights, nullptr, rows - whole, cols, x);
  }
  if (whole > 0) lpcnet_sparse(out, weights, whole, cols, idx, x);
  for (int row = 0; row < whole; row += group_rows, idx += 1 + *idx) weights += *idx * block_bytes;
  sparse_any(out + whole, weights, idx, nullptr, rows - whole, cols, x);
}

template <bool is_sparse>
[[gnu::always_inline]] inline void lpcnet_product(float* out, const void* data, int rows, int cols,
                                                  const int* idx, const float* x) {
  const auto* weights = static_cast<const std::int8_t*>(data);
  if (rows % group_rows != 0 || cols > lpcnet_cols) [[unlikely]] {
    return lpcnet_odd_shape(out, weights, rows, cols, idx, x);
  }
  lpcnet_groups<is_sparse>(out, weights, rows, cols, idx, x);
}

inline void lpcnet_dense(float* out, const void* weights, int rows, int cols, int /*col_stride*/,
                         const float* x) {
  lpcnet_product<false>(out, weights, rows, cols, nullptr, x);
}

inline void lpcnet_sparse(float* out, const void* weights, int rows, int cols, const int* idx,
                          const float* x) {
  lpcnet_product<true>(out, weights, rows, cols, idx, x);
}

}  // namespace
}  // namespace breakeven
