// The baseline: LPCNet's int8 loop. It takes 8 rows, walks their blocks four at a time with one
// chain of sums, stores them, and takes the next 8.
#pragma once

#include "kernels/formats/int8/sparse.h"

namespace breakeven {
namespace {

constexpr int lpcnet_cols = 1 << 16;

template <bool is_sparse>
[[gnu::always_inline]] inline void lpcnet_pass(const Pass& pass) {
  const std::int8_t* weights = pass.weights;
  const int* idx = pass.idx;
  const auto next_group = [&]() __attribute__((always_inline)) {
    const std::ptrdiff_t count = is_sparse ? *idx++ : parts_of(pass.cols, block_cols);
    const std::uint8_t* inputs = pass.inputs;
    Step sums{};
    const auto add_block = [&](int i) __attribute__((always_inline)) {
      sums.add(repeated(inputs + (is_sparse ? idx[i] : i * block_cols)),
               whole_step(weights + i * block_bytes));
    };
    const auto advance = [&](int blocks) __attribute__((always_inline)) {
      weights += blocks * block_bytes;
      if (is_sparse) idx += blocks;
      if (!is_sparse) inputs += blocks * block_cols;
    };
    std::ptrdiff_t left = count;
    for (; left >= 4; left -= 4, advance(4)) {
      each<4>([&](int i) { add_block(i); });
    }
    for (; left > 0; --left, advance(1)) add_block(0);
    return sums;
  };
  float* out = pass.out;
  int rows = pass.rows;
  for (; rows >= group_rows; rows -= group_rows) {
    const Step sums = next_group();
    each<step_vectors>([&](int v) {
      write(out + v * lanes, accumulated(read<Reals>(out + v * lanes), sums.vectors[v]));
    });
    out += group_rows;
  }
  if (rows == 0) return;
  const Step sums = next_group();
  finish_any(Pass(pass), out, 0, sums.vectors, rows);
}

// LPCNet has only whole blocks, and at most 2,048 columns. Far wider matrices take our own kernels.
inline void lpcnet_dense(float* out, const void* weights, int rows, int cols, int col_stride,
                         const float* x) {
  if (cols > lpcnet_cols) return dense(out, weights, rows, cols, col_stride, x);
  alignas(line_bytes) std::uint8_t inputs[lpcnet_cols + spare_bytes];
  const Pass pass = whole_pass(out, weights, nullptr, nullptr, rows, cols, inputs);
  quantise(pass, x, 0);
  lpcnet_pass<false>(pass);
}

inline void lpcnet_sparse(float* out, const void* weights, int rows, int cols, const int* idx,
                          const float* x) {
  if (cols > lpcnet_cols) return sparse(out, weights, rows, cols, idx, x);
  alignas(line_bytes) std::uint8_t inputs[lpcnet_cols + spare_bytes];
  const Pass pass = whole_pass(out, weights, idx, nullptr, rows, cols, inputs);
  quantise(pass, x, 0);
  lpcnet_pass<true>(pass);
}

}  // namespace
}  // namespace breakeven
