// The sparse product for one stream. It is bound by loads: of a column, its inputs and a block.
#pragma once

#include "kernels/formats/int8/dense.h"

namespace breakeven {
namespace {

constexpr int sparse_step_rows = step_blocks * group_rows;

/// Sums up the next group, and moves `weights` and `idx` past it.
[[gnu::always_inline]] inline Step sum_group(const std::uint8_t* inputs,
                                             const std::int8_t*& weights, const int*& idx) {
  // A dot product takes several cycles.
  constexpr int sets = has_dot_instruction ? 4 / step_blocks : 2 / step_vectors;
  constexpr std::size_t prefetch_bytes = 512;
  Step chains[sets] = {};
  const auto add_pair = [&](int pair) __attribute__((always_inline)) {
    if (step_blocks == 1) prefetch(weights, prefetch_bytes);
    const auto columns = read<std::uint64_t>(idx);
    const int set = pair * 2 / step_blocks % sets;
    add_two(chains[set], chains[(set + 1) % sets], weights,
            inputs + static_cast<std::uint32_t>(columns), inputs + (columns >> 32));
    weights += 2 * block_bytes;
    idx += 2;
  };
  const auto add_block = [&]() __attribute__((always_inline)) {
    chains[sets - 1].add(repeated(inputs + *idx++), lone_block(weights));
    weights += block_bytes;
  };
  int count = *idx++;
  // A load that crosses a cache line costs two. For a few blocks, the branch costs more.
  const bool splits_lines = (reinterpret_cast<std::uintptr_t>(weights) & block_bytes) != 0;
  if (step_blocks > 1 && count >= 8 && splits_lines) {
    add_block();
    --count;
  }
  for (int eights = count >> 3; eights != 0; --eights) {
    add_pair(0);
    add_pair(1);
    add_pair(2);
    add_pair(3);
  }
  if ((count & 4) != 0) {
    add_pair(0);
    add_pair(1);
  }
  if ((count & 2) != 0) add_pair(0);
  if ((count & 1) != 0) add_block();
  for (int set = 1; set < sets; ++set) chains[0] += chains[set];
  return chains[0];
}

// The rows from `row` to `end`, past which `pass.weights` and `pass.idx` move.
template <bool all_whole>
[[gnu::always_inline]] inline void sparse_rows(Pass& pass, std::ptrdiff_t row, std::ptrdiff_t end) {
  for (; row < end; row += sparse_step_rows) {
    Step sums[step_blocks] = {sum_group(pass.inputs, pass.weights, pass.idx)};
    if (step_blocks > 1 && (all_whole || row + group_rows < end)) {
      sums[step_blocks - 1] = sum_group(pass.inputs, pass.weights, pass.idx);
    }
    if (!all_whole) {
      finish_groups(pass, pass.out, row, sums);
      continue;
    }
    Words rows[step_vectors];
    for (int v = 0; v < step_vectors; ++v) rows[v] = rows_of(sums, v);
    if (pass.scale != nullptr) {
      finish_whole<true>(pass.out + row, pass.scale + row, rows, sparse_step_rows);
    } else {
      finish_whole<false>(pass.out + row, pass.out + row, rows, sparse_step_rows);
    }
  }
}

// A group may take as few as 12 cycles, so the usual ones go without the questions of `finish`.
[[gnu::noinline]] inline void sparse_pass(const Pass& shared) {
  Pass pass = shared;  // which no store to `out` can change
  const int whole = pass.is_first && pass.is_last ? pass.rows & -sparse_step_rows : 0;
  sparse_rows<true>(pass, 0, whole);
  sparse_rows<false>(pass, whole, pass.rows);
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

/// Either form.
template <bool large_pairs = false>
[[gnu::noinline]] void sparse_any(float* out, const void* weights, const int* idx,
                                  const float* scale, int rows, int cols, const float* x) {
  alignas(line_bytes) std::uint8_t inputs[pass_cols + spare_bytes];
  const Pass pass = whole_pass<large_pairs>(out, weights, idx, scale, rows, cols, inputs);
  if (cols > pass_cols) return wide_sparse(pass, x);
  run_pass(pass, x, 0, sparse_pass);
}

template <bool large_pairs>
void sparse(float* out, const void* weights, int rows, int cols, const int* idx, const float* x) {
  sparse_any<large_pairs>(out, weights, idx, nullptr, rows, cols, x);
}

}  // namespace
}  // namespace breakeven
