// The frame's vector code for one instruction set: table_for<FrameKernels>(set).
#pragma once

namespace breakeven {

/// A tile is a few streams that share each load of the weights. It has a row of this many floats
/// for each stream, which holds all that stream's vectors. A constant distance saves the inner
/// loops a register for each stream, and an odd number of cache lines spreads the rows over the
/// cache's sets.
inline constexpr int tile_row_floats = 223 * 16;
inline constexpr int max_tile_streams = 8;

/// The products for tiles of one width. Pointers into a tile are the first stream's.
struct TileProducts {
  /// `out = start + weights x`, where `start` is `start_stride` apart from stream to stream. The
  /// weights are panels of 16 rows, each column-major with no gaps.
  void (*dense)(float* out, const float* panels, int rows, int cols, const float* x,
                const float* start, int start_stride);
  /// gru_a's `recur = bias + diagonal * state + sparse state`. Meanwhile it fetches `table_rows`,
  /// three for each stream, into the cache.
  void (*recurrent_a)(float* recur, const float* weights, const int* idx, const float* diagonal,
                      const float* bias, const float* state, const float* const* table_rows);
};

/// Activations are within 4e-7 of exact.
struct FrameKernels {
  /// `count` is a multiple of 64.
  void (*tanh)(float* values, int count);
  /// Gives gru_a its next state. Its input is the sum of `frame_input` and three table rows.
  void (*update_a)(float* state, const float* recur, const float* frame_input,
                   const float* const* table_rows);
  void (*update_b)(float* state, const float* recur, const float* input);
  /// `recur = bias + diagonal * state`, for a path that adds the sparse product itself.
  void (*start_recurrent_a)(float* recur, const float* diagonal, const float* bias,
                            const float* state);
  /// Turns dual_fc's 512 sums into 256 shares, which are the probabilities but for a common factor.
  /// `totals[i]` gets the sum of the shares at i, i + 16, i + 32 and so on.
  void (*weigh_levels)(float* shares, float* totals, const float* sums, const float* factors,
                       float sharpening);

  /// The widest tile whose sums fit in registers.
  int widest_tile;
  /// For tiles of 1 to `widest_tile` streams.
  TileProducts products[max_tile_streams];
};

}  // namespace breakeven
