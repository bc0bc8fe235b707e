// The dense product for one stream. Several groups of rows share each vector of inputs, and their
// sums are independent chains.
#pragma once

#include "kernels/formats/int8/group.h"

namespace breakeven {
namespace {

constexpr int tile_groups = 8 / step_vectors;

// AVX2 is bound by the two ports that multiply. An addition that comes half a tile after its
// products takes one of those less often.
template <int groups>
[[gnu::always_inline]] inline void add_late(Step (&sums)[groups], const std::int8_t* weights,
                                            std::ptrdiff_t group_bytes, const std::uint8_t* inputs,
                                            int blocks) {
  constexpr int half = groups / 2;
  Step waiting[half] = {};
  const auto add_block = [&]() __attribute__((always_inline)) {
    const Words factors = repeated(inputs);
    BREAKEVEN_UNROLL
    for (int g = 0; g < groups; ++g) {
      sums[(g + half) % groups] += waiting[g % half];
      waiting[g % half] = {};
      waiting[g % half].add(factors, whole_step(weights + g * group_bytes));
    }
    weights += block_bytes;
    inputs += block_cols;
  };
  for (add_block(); blocks > 1; --blocks) add_block();
  BREAKEVEN_UNROLL
  for (int g = 0; g < half; ++g) sums[half + g] += waiting[g];
}

template <int groups>
[[gnu::always_inline]] inline void dense_tile(const Pass& pass, std::ptrdiff_t row) {
  // A few groups keep several sets of sums, most of all where a dot product takes several cycles.
  constexpr int chains = has_dot_instruction ? tile_groups : 4 / step_vectors;
  constexpr int sets = std::clamp(chains / groups, 1, 4);
  const std::ptrdiff_t group_bytes = pass.group_bytes;
  const std::int8_t* weights = pass.weights + row / group_rows * group_bytes;
  const std::uint8_t* inputs = pass.inputs;
  Step sums[sets][groups] = {};
  const auto add_step = [&](Step(&set)[groups], bool is_whole) __attribute__((always_inline)) {
    const Words factors = adjacent_inputs(inputs);
    BREAKEVEN_UNROLL
    for (int g = 0; g < groups; ++g) {
      const std::int8_t* first = weights + g * group_bytes;
      set[g].add(factors, is_whole ? whole_step(first) : lone_block(first));
    }
    weights += step_bytes;
    inputs += step_blocks * block_cols;
  };
  int blocks = parts_of(pass.cols, block_cols);
  if constexpr (this_set == InstructionSet::avx2 && groups == tile_groups) {
    add_late(sums[0], weights, group_bytes, inputs, blocks);
    return finish_groups(pass, pass.out, row, sums[0]);
  }
  // The first products need no addition, which counts where each takes three instructions.
  if (this_set == InstructionSet::avx2 && blocks > 0) {
    add_step(sums[0], true);
    --blocks;
  }
  for (; blocks >= sets * step_blocks; blocks -= sets * step_blocks) {
    BREAKEVEN_UNROLL
    for (int set = 0; set < sets; ++set) add_step(sums[set], true);
  }
  for (; sets > 1 && blocks >= step_blocks; blocks -= step_blocks) add_step(sums[0], true);
  if (step_blocks > 1 && blocks > 0) add_step(sums[0], false);
  BREAKEVEN_UNROLL
  for (int i = 0; i < (sets - 1) * groups; ++i) {
    sums[0][i % groups] += sums[1 + i / groups][i % groups];
  }
  finish_groups(pass, pass.out, row, sums[0]);
}

// Returns the first row that is left over.
template <int groups>
[[gnu::always_inline]] inline std::ptrdiff_t dense_tiles(const Pass& pass, std::ptrdiff_t row) {
  for (; row + (groups - 1) * group_rows < pass.rows; row += groups * group_rows) {
    dense_tile<groups>(pass, row);
  }
  return row;
}

// A matrix from the L3 cache is mostly read a few percent faster in fewer runs. One from main
// memory needs them all.
[[gnu::always_inline]] inline bool just_outgrows_l2(std::int64_t rows, std::int64_t cols) {
  return rows * cols > 2 << 20 && rows * cols < 4 << 20;
}

[[gnu::noinline]] inline void dense_pass(const Pass& pass) {
  std::ptrdiff_t row = just_outgrows_l2(pass.rows, pass.cols)
                           ? dense_tiles<tile_groups / 2>(pass, 0)
                           : dense_tiles<tile_groups>(pass, 0);
  // Only the last tile may end inside a vector.
  if constexpr (step_blocks > 1) row = dense_tiles<step_blocks>(pass, row);
  dense_tiles<1>(pass, row);
}

/// Either form. LPCNet's smallest product takes about 50 cycles, so a single pass is built in line.
template <bool large_pairs = false>
[[gnu::noinline]] void dense_any(float* out, const void* weights, const float* scale, int rows,
                                 int cols, const float* x) {
  alignas(line_bytes) std::uint8_t inputs[pass_cols + spare_bytes];
  const Pass pass = whole_pass(out, weights, nullptr, scale, rows, cols, inputs);
  if (large_pairs || cols > pass_cols || just_outgrows_l2(rows, cols) || !quantise(pass, x, 0))
      [[unlikely]] {
    return run_passes(whole_pass<large_pairs>(out, weights, nullptr, scale, rows, cols, inputs),
                      pass_cols, x, 0, dense_pass);
  }
  const std::ptrdiff_t row = dense_tiles<tile_groups>(pass, 0);
  if (row >= rows) return;
  with_constant<1, tile_groups - 1>(
      parts_of(rows - row, group_rows), [&](auto groups) __attribute__((always_inline)) {
        dense_tile<groups>(pass, row);
      });
}

template <bool large_pairs>
void dense(float* out, const void* weights, int rows, int cols, int /*col_stride*/,
           const float* x) {
  dense_any<large_pairs>(out, weights, nullptr, rows, cols, x);
}

}  // namespace
}  // namespace breakeven
