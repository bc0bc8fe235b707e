// The dense product for one stream. Several groups of rows share each vector of inputs, and their
// sums are independent chains.
#pragma once

#include "kernels/formats/int8/group.h"

namespace breakeven {
namespace {

constexpr int tile_groups = this_set == InstructionSet::sse2 ? 4 : 8 / step_vectors;

template <int groups>
[[gnu::always_inline]] inline void dense_tile(const Pass& pass, std::ptrdiff_t row) {
  // A dot product takes several cycles, so a few groups need several sets of sums.
  constexpr int sets = has_dot_instruction ? std::clamp(tile_groups / groups, 1, 4) : 1;
  const std::ptrdiff_t group_bytes = pass.group_bytes;
  const std::int8_t* weights = pass.weights + row / group_rows * group_bytes;
  const std::uint8_t* inputs = pass.inputs;
  Step sums[sets][groups] = {};
  const auto add_step = [&](Step(&set)[groups], bool is_whole) __attribute__((always_inline)) {
    const Words factors = adjacent_inputs(inputs);
    each<groups>([&](int g) {
      const std::int8_t* first = weights + g * group_bytes;
      set[g].add(factors, is_whole ? whole_step(first) : lone_block(first));
    });
    weights += step_bytes;
    inputs += step_blocks * block_cols;
  };
  int blocks = parts_of(pass.cols, block_cols);
  for (; blocks >= sets * step_blocks; blocks -= sets * step_blocks) {
    each<sets>([&](int set) { add_step(sums[set], true); });
  }
  for (; sets > 1 && blocks >= step_blocks; blocks -= step_blocks) add_step(sums[0], true);
  if (step_blocks > 1 && blocks > 0) add_step(sums[0], false);
  each<(sets - 1) * groups>(
      [&](int i) { sums[0][i % groups] += sums[1 + i / groups][i % groups]; });
  finish_groups(pass, pass.out, row, sums[0]);
}

[[gnu::noinline]] inline void dense_pass(const Pass& pass) {
  std::ptrdiff_t row = 0;
  int groups = parts_of(pass.rows, group_rows);
  for (; groups >= tile_groups; groups -= tile_groups, row += tile_groups * group_rows) {
    dense_tile<tile_groups>(pass, row);
  }
  if (groups == 0) return;
  with_constant<1, tile_groups - 1>(groups, [&](auto count) { dense_tile<count>(pass, row); });
}

[[gnu::always_inline]] inline void dense_stream(float* out, const void* weights, const float* scale,
                                                int rows, int cols, const float* x) {
  alignas(line_bytes) std::uint8_t inputs[pass_cols + spare_bytes];
  const Pass pass = whole_pass(out, weights, nullptr, scale, rows, cols, inputs);
  if (cols > pass_cols) return run_passes(pass, pass_cols, x, 0, dense_pass);
  run_pass(pass, x, 0, dense_pass);
}

inline void dense(float* out, const void* weights, int rows, int cols, int /*col_stride*/,
                  const float* x) {
  dense_stream(out, weights, nullptr, rows, cols, x);
}

}  // namespace
}  // namespace breakeven
