// The dense product for many streams, which is bound by arithmetic. Each vector of weights that is
// loaded serves several streams, and each panel of weights serves them all from the L1 cache.
#pragma once

#include "kernels/cpu/kernels.h"
#include "kernels/formats/int8/dense.h"

namespace breakeven {
namespace {

constexpr int panel_vectors = registers / 8;
constexpr int panel_cols = 512;
/// Without a dot instruction, each product needs registers of its own.
constexpr int tile_streams = has_dot_instruction ? 6 : 4;
/// A pass reads the weights once for this many streams.
constexpr int pass_streams = 72;
constexpr std::ptrdiff_t batch_inputs_stride = panel_cols + spare_bytes;

/// A vector of 16 rows is put together from two groups, on a port that VNNI could use. So the first
/// tile keeps a copy for the others.
constexpr bool copies_panel = this_set == InstructionSet::avx512_vnni;
enum class Reads { matrix, copy };

struct Panel {
  const Pass& pass;
  std::ptrdiff_t row;
  const std::int8_t* weights;
  /// Of the last vector's second group from its first: 0 where the matrix has no such group.
  std::ptrdiff_t last_group_bytes;
  Words* copy;
};

// Vector `v` of a column of blocks.
[[gnu::always_inline]] inline Words rows_at(const std::int8_t* weights, int v,
                                            std::ptrdiff_t group_bytes,
                                            [[maybe_unused]] std::ptrdiff_t to_second) {
#if BREAKEVEN_VECTOR_BITS == 512
  weights += 2 * v * group_bytes;
  return Words(_mm512_inserti64x4(_mm512_castsi256_si512(read<__m256i>(weights)),
                                  read<__m256i>(weights + to_second), 1));
#else
  return read<Words>(weights + v / step_vectors * group_bytes + v % step_vectors * sizeof(Words));
#endif
}

template <int vectors>
[[gnu::noinline]] void finish_streams(const Pass& shared, float* out, std::ptrdiff_t row,
                                      const Words (*sums)[vectors], int streams) {
  Pass pass = shared;  // which no store to `out` can change
  pass.scale = nullptr;
  for (; streams > 0; --streams, out += pass.out_stride) finish(pass, out, row, *sums++);
}

template <int vectors, int streams, Reads reads>
[[gnu::noinline]] void batch_tile(const Panel& panel, std::ptrdiff_t first) {
  const Pass& pass = panel.pass;
  const std::ptrdiff_t group_bytes = pass.group_bytes;
  const std::ptrdiff_t last_group_bytes = panel.last_group_bytes;
  const std::int8_t* weights = panel.weights;
  const std::uint8_t* inputs = pass.inputs + first * batch_inputs_stride;
  Words* copy = panel.copy;
  float* out = pass.out + first * pass.out_stride;
  // A lone tile's copy would only crowd the cache.
  const std::ptrdiff_t copy_step = reads == Reads::copy || pass.streams > streams ? vectors : 0;
  if (pass.streams > 2 * tile_streams) {
    constexpr int lines = parts_of(vectors * sizeof(Words), line_bytes);
    BREAKEVEN_UNROLL
    for (int i = 0; i < streams * lines; ++i) {
      prefetch(out + i / lines * pass.out_stride + panel.row, i % lines * line_bytes);
    }
  }
  Words sums[streams][vectors];
  BREAKEVEN_UNROLL
  for (int i = 0; i < streams * vectors; ++i) sums[i / vectors][i % vectors] = Words{};
  for (const std::uint8_t* end = inputs + pass.cols; inputs < end; inputs += block_cols) {
    Words column[vectors];
    BREAKEVEN_UNROLL
    for (int v = 0; v < vectors; ++v) {
      const std::ptrdiff_t to_second = v == vectors - 1 ? last_group_bytes : group_bytes;
      column[v] = reads == Reads::copy ? copy[v] : rows_at(weights, v, group_bytes, to_second);
      if (copies_panel && reads == Reads::matrix) copy[v] = column[v];
    }
    BREAKEVEN_UNROLL
    for (int s = 0; s < streams; ++s) {
      const Words factors = repeated(inputs + s * batch_inputs_stride);
      BREAKEVEN_UNROLL
      for (int v = 0; v < vectors; ++v) sums[s][v] = dot(sums[s][v], factors, column[v]);
    }
    weights += block_bytes;
    if (copies_panel) copy += copy_step;
  }

  Words stored[streams][vectors];  // so that `sums` can stay in registers
  BREAKEVEN_UNROLL
  for (int i = 0; i < streams * vectors; ++i)
    stored[i / vectors][i % vectors] = sums[i / vectors][i % vectors];
  finish_streams(pass, out, panel.row, stored, streams);
}

// The streams from `first` on, in ever smaller tiles.
template <int vectors, int streams = tile_streams>
[[gnu::always_inline]] inline void batch_tiles(const Panel& panel, int first) {
  constexpr Reads later = copies_panel ? Reads::copy : Reads::matrix;
  for (; first + streams <= panel.pass.streams; first += streams) {
    if (streams > 1 && first == 0) {
      batch_tile<vectors, streams, (streams > 1 ? Reads::matrix : later)>(panel, first);
    } else {
      batch_tile<vectors, streams, later>(panel, first);
    }
  }
  if constexpr (streams > 1) batch_tiles<vectors, std::max(1, streams - 2)>(panel, first);
}

// For at least two streams.
inline void batch_pass(const Pass& pass) {
  Words copy[copies_panel ? panel_vectors * panel_cols / block_cols : 1];
  for (std::ptrdiff_t row = 0; row < pass.rows; row += panel_vectors * lanes) {
    const int rows = std::min<int>(panel_vectors * lanes, pass.rows - row);
    const int groups = parts_of(rows, group_rows);
    const Panel panel{.pass = pass,
                      .row = row,
                      .weights = pass.weights + row / group_rows * pass.group_bytes,
                      .last_group_bytes = groups % 2 == 0 ? pass.group_bytes : 0,
                      .copy = copy};
    with_constant<1, panel_vectors / step_vectors>(parts_of(groups, step_blocks), [&](auto steps) {
      batch_tiles<steps * step_vectors>(panel, 0);
    });
  }
}

template <bool large_pairs>
void dense_batch(float* out, const void* weights, int rows, int cols, int col_stride,
                 const float* x, const Streams& streams) {
  alignas(line_bytes) std::uint8_t inputs[pass_streams * batch_inputs_stride];
  Pass pass = whole_pass<large_pairs>(out, weights, nullptr, nullptr, rows, cols, inputs);
  pass.inputs_stride = batch_inputs_stride;
  pass.out_stride = streams.out_stride;
  const int even_share = parts_of(streams.count, parts_of(streams.count, pass_streams));
  const int share = parts_of(even_share, tile_streams) * tile_streams;
  for (std::ptrdiff_t s = 0; s < streams.count; s += share) {
    pass.out = out + s * streams.out_stride;
    pass.streams = std::min<int>(share, streams.count - s);
    const float* first_x = x + s * streams.x_stride;
    if (pass.streams == 1)
      return dense<large_pairs>(pass.out, weights, rows, cols, col_stride, first_x);
    run_passes(pass, panel_cols, first_x, streams.x_stride, batch_pass);
  }
}

}  // namespace
}  // namespace breakeven
