// The dense product for large batches, built after matvec.cl. A group of 16 x 16 work-items
// computes a tile of the output from pieces of both operands in local memory. Each item holds
// 4 x 4 sums, or up to 8 x 8, and fetches the next piece while it works on this one.

#define PIECE_STEPS 16

INLINE Word4 four_accumulated(Word4 out, Word4 sums) {
  return (Word4)(accumulated(out.x, sums.x), accumulated(out.y, sums.y), accumulated(out.z, sums.z),
                 accumulated(out.w, sums.w));
}

// Rows come in `row_runs` runs of 64, and streams in `stream_runs` runs of 64.
INLINE void tiled_product(PRODUCT_PARAMETERS(), const enum Layout layout, const int row_runs,
                          const int stream_runs) {
  const int item = get_local_id(0);
  const int low = item % 16;
  const int high = item / 16;
  const Share share = group_share(rows, 64 * row_runs, batch, 64 * stream_runs);
  const int first_row = share.tile * 64 * row_runs;
  const int steps = steps_across(cols);
  const int slice_steps = (steps + slices - 1) / slices;
  const int begin = share.slice * slice_steps;
  const int end = min(steps, begin + slice_steps);

  // One spare Word4 in each line of inputs keeps their transposing stores on different banks.
  const int weight_line = 16 * row_runs;
  const int input_line = 16 * stream_runs + 1;
  local Word4* weight_piece = sums;
  local Word4* input_piece = sums + PIECE_STEPS * weight_line;

  // Neighbouring items share few addresses of both operands, so that most local loads broadcast.
  const int my_rows = item % 8 + item / 32 % 2 * 8;
  const int my_streams = item / 8 % 4 + item / 64 * 4;

  Word4 sum[2][8];
#pragma unroll
  for (int i = 0; i < 16; ++i) sum[i / 8][i % 8] = 0;

  Quad next_weights[2];
  Word next_inputs[8];
  for (int step = begin - PIECE_STEPS; step < end; step += PIECE_STEPS) {
    const int next = step + PIECE_STEPS;
#pragma unroll
    for (int r = 0; r < row_runs; ++r) {
      const int row = first_row + 64 * r + 4 * low;
      next_weights[r] = next + high < end && row < rows
                            ? load_four(weights + (next + high) * step_length(stride, layout) +
                                            row_start(row, cols, layout),
                                        layout)
                            : (Quad)0;
    }
#pragma unroll
    for (int s = 0; s < 4 * stream_runs; ++s) {
      const int stream = share.first_stream + s / 4 * 64 + 4 * high + s % 4;
      next_inputs[s] =
          next + low < end && stream < batch ? x[(size_t)stream * steps + next + low] : 0;
    }

    if (step >= begin) {
#pragma unroll
      for (int k = 0; k < PIECE_STEPS; ++k) {
#pragma unroll
        for (int s = 0; s < stream_runs; ++s) {
          const Word4 in = input_piece[k * input_line + 16 * s + my_streams];
#pragma unroll
          for (int r = 0; r < row_runs; ++r) {
            const Word4 w = weight_piece[k * weight_line + 16 * r + my_rows];
            sum[r][4 * s] = add_rows(sum[r][4 * s], w, in.x);
            sum[r][4 * s + 1] = add_rows(sum[r][4 * s + 1], w, in.y);
            sum[r][4 * s + 2] = add_rows(sum[r][4 * s + 2], w, in.z);
            sum[r][4 * s + 3] = add_rows(sum[r][4 * s + 3], w, in.w);
          }
        }
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int r = 0; r < row_runs; ++r)
      weight_piece[high * weight_line + 16 * r + low] = widen(next_weights[r]);
#pragma unroll
    for (int s = 0; s < stream_runs; ++s) {
      input_piece[low * input_line + 16 * s + high] =
          (Word4)(next_inputs[4 * s], next_inputs[4 * s + 1], next_inputs[4 * s + 2],
                  next_inputs[4 * s + 3]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

#pragma unroll
  for (int s = 0; s < 4 * stream_runs; ++s) {
    const int stream = share.first_stream + s / 4 * 64 + 4 * my_streams + s % 4;
#pragma unroll
    for (int r = 0; r < row_runs; ++r) {
      const int row = first_row + 64 * r + 4 * my_rows;
      if (stream >= batch || row >= rows) continue;
      global Word* to = out + ((size_t)share.slice * batch + stream) * rows + row;
      const Word4 four = sum[r][s];
      if (rows % 4 == 0) {
        *(global Word4*)to = accumulate ? four_accumulated(*(global Word4*)to, four) : four;
      } else {
        store_sum(to, four.x, accumulate);
        if (row + 1 < rows) store_sum(to + 1, four.y, accumulate);
        if (row + 2 < rows) store_sum(to + 2, four.z, accumulate);
        if (row + 3 < rows) store_sum(to + 3, four.w, accumulate);
      }
    }
  }
}

#define TILED_KERNEL(layout, tile_rows, tile_streams)                                         \
  kernel __attribute__((reqd_work_group_size(                                                 \
      256, 1, 1))) void layout##_##tile_rows##x##tile_streams(PRODUCT_PARAMETERS(restrict)) { \
    tiled_product(PRODUCT_ARGUMENTS, layout, tile_rows / 64, tile_streams / 64);              \
  }

#define TILED_KERNELS(layout)   \
  TILED_KERNEL(layout, 64, 64)  \
  TILED_KERNEL(layout, 128, 64) \
  TILED_KERNEL(layout, 128, 128)

#if IS_QUANTISED
TILED_KERNELS(dense_blocks)
#else
TILED_KERNELS(aligned_columns)
TILED_KERNELS(unaligned_columns)
#endif
