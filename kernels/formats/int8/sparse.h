// The sparse product, for one stream and for many.
#pragma once

#include "kernels/cpu/kernels.h"
#include "kernels/formats/int8/dense.h"

namespace breakeven {
namespace {

constexpr int sparse_streams = registers / 4 / step_vectors;
/// A constant distance between the streams' inputs takes no registers.
constexpr int sparse_batch_cols = 4096;
constexpr std::ptrdiff_t sparse_inputs_stride = sparse_batch_cols + spare_bytes;

/// Sums up the next group for each stream, and moves `weights` and `idx` past it.
template <int streams>
[[gnu::always_inline]] inline void sum_group(Step (&sums)[streams][step_blocks], int place,
                                             const std::uint8_t* inputs,
                                             const std::int8_t*& weights, const int*& idx) {
  constexpr int sets = streams == 1 && has_dot_instruction ? 2 : 1;
  constexpr int steps = streams == 1 ? 4 / step_blocks : 1;
  Step chains[sets][streams] = {};
  const auto add_step = [&](Step(&set)[streams]) __attribute__((always_inline)) {
    const Step step = whole_step(weights);
    each<streams>(
        [&](int s) { set[s].add(listed_inputs(inputs + s * sparse_inputs_stride, idx), step); });
    weights += step_bytes;
    idx += step_blocks;
  };
  const int count = *idx++;
  for (const int* end = idx + (count & -(steps * step_blocks)); idx != end;) {
    each<steps>([&](int step) { add_step(chains[step % sets]); });
  }
  if (steps > 1 && (count & 2) != 0) {
    each<2 / step_blocks>([&](int step) { add_step(chains[step % sets]); });
  }
  if (steps * step_blocks > 1 && (count & 1) != 0) {
    const Step step = lone_block(weights);
    each<streams>([&](int s) {
      chains[sets - 1][s].add(repeated(inputs + s * sparse_inputs_stride + *idx), step);
    });
    weights += block_bytes;
    ++idx;
  }
  each<streams>([&](int s) {
    if (sets > 1) chains[0][s] += chains[sets - 1][s];
    sums[s][place] = chains[0][s];
  });
}

template <int streams>
[[gnu::noinline]] void sparse_pass(const Pass& pass) {
  const std::int8_t* weights = pass.weights;
  const int* idx = pass.idx;
  const std::uint8_t* inputs = pass.inputs;
  for (std::ptrdiff_t row = 0, rows = pass.rows; row < rows; row += step_blocks * group_rows) {
    Step sums[streams][step_blocks] = {};
    each<step_blocks>([&](int g) {
      if (g == 0 || row + g * group_rows < rows) sum_group(sums, g, inputs, weights, idx);
    });
    each<streams>(
        [&](int s) { finish_groups(pass, pass.out + s * pass.out_stride, row, sums[s]); });
  }
}

// More inputs than a pass takes. With their inputs gathered, a group's blocks are a dense matrix.
[[gnu::noinline]] inline void wide_sparse(const Pass& whole, const float* x) {
  constexpr int most_blocks = 64;
  constexpr float nothing = int8::input_offset != 0 ? -1 : 0;  // becomes a byte of 0
  float gathered[most_blocks * block_cols];
  const int* idx = whole.idx;
  Pass pass = whole;
  for (std::ptrdiff_t row = 0; row < whole.rows; row += group_rows) {
    pass.out = whole.out + row;
    if (whole.scale != nullptr) pass.scale = whole.scale + row;
    pass.rows = std::min<int>(group_rows, whole.rows - row);
    pass.is_first = true;
    int left = *idx++;
    do {
      const int blocks = std::min(left, most_blocks);
      for (float* to = gathered; to != gathered + blocks * block_cols; to += block_cols) {
        const int col = *idx++;
        if (whole.cols - col >= block_cols) {
          std::memcpy(to, x + col, block_cols * sizeof(float));
          continue;
        }
        for (int i = 0; i < block_cols; ++i) to[i] = i < whole.cols - col ? x[col + i] : nothing;
      }
      left -= blocks;
      pass.cols = blocks * block_cols;
      pass.is_last = left == 0;
      run_pass(pass, gathered, 0, dense_pass);
      pass.weights += blocks * block_bytes;
      pass.is_first = false;
    } while (left > 0);
  }
}

[[gnu::always_inline]] inline void sparse_stream(float* out, const void* weights, const int* idx,
                                                 const float* scale, int rows, int cols,
                                                 const float* x) {
  alignas(line_bytes) std::uint8_t inputs[pass_cols + spare_bytes];
  const Pass pass = whole_pass(out, weights, idx, scale, rows, cols, inputs);
  if (cols > pass_cols) return wide_sparse(pass, x);
  run_pass(pass, x, 0, sparse_pass<1>);
}

[[gnu::noinline]] inline void sparse(float* out, const void* weights, int rows, int cols,
                                     const int* idx, const float* x) {
  sparse_stream(out, weights, idx, nullptr, rows, cols, x);
}

inline void sparse_batch(float* out, const void* weights, int rows, int cols, const int* idx,
                         const float* x, const Streams& streams) {
  alignas(line_bytes) std::uint8_t inputs[sparse_streams * sparse_inputs_stride];
  Pass pass = whole_pass(out, weights, idx, nullptr, rows, cols, inputs);
  pass.streams = sparse_streams;
  pass.inputs_stride = sparse_inputs_stride;
  pass.out_stride = streams.out_stride;
  std::ptrdiff_t s = 0;
  for (; cols <= sparse_batch_cols && s + sparse_streams <= streams.count; s += sparse_streams) {
    pass.out = out + s * streams.out_stride;
    run_pass(pass, x + s * streams.x_stride, streams.x_stride, sparse_pass<sparse_streams>);
  }
  for (; s < streams.count; ++s) {
    sparse(out + s * streams.out_stride, weights, rows, cols, idx, x + s * streams.x_stride);
  }
}

}  // namespace
}  // namespace breakeven
