// The dense product for large batches, built after matvec.cl. A group of 16 x 16 work-items
// computes a tile of the output from pieces of both operands in local memory. Each item holds
// 4 x 4 sums, or up to 8 x 8, and fetches the next piece while it works on this one.

#define PIECE_COLS 16

// Rows come in `row_runs` runs of 64, and streams in `stream_runs` runs of 64.
INLINE void tiled_product(PRODUCT_PARAMETERS(), const enum Layout layout, const int row_runs,
                          const int stream_runs) {
  const int item = get_local_id(0);
  const int low = item % 16;
  const int high = item / 16;
  const Share share = group_share(rows, 64 * row_runs, batch, 64 * stream_runs);
  const int first_row = share.tile * 64 * row_runs;
  const int slice_cols = (cols + slices - 1) / slices;
  const int begin = share.slice * slice_cols;
  const int end = min(cols, begin + slice_cols);

  // One spare float4 in each line of inputs keeps their transposing stores on different banks.
  const int weight_line = 16 * row_runs;
  const int input_line = 16 * stream_runs + 1;
  local float4* weight_piece = sums;
  local float4* input_piece = sums + PIECE_COLS * weight_line;

  // Neighbouring items share few addresses of both operands, so that most local loads broadcast.
  const int my_rows = item % 8 + item / 32 % 2 * 8;
  const int my_streams = item / 8 % 4 + item / 64 * 4;

  float4 sum[2][8];
#pragma unroll
  for (int i = 0; i < 16; ++i) sum[i / 8][i % 8] = 0;

  float4 next_weights[2];
  float next_inputs[8];
  for (int col = begin - PIECE_COLS; col < end; col += PIECE_COLS) {
    const int next = col + PIECE_COLS;
#pragma unroll
    for (int r = 0; r < row_runs; ++r) {
      const int row = first_row + 64 * r + 4 * low;
      next_weights[r] = next + high < end && row < rows
                            ? load_four(weights + (size_t)(next + high) * stride + row, layout)
                            : (float4)0;
    }
#pragma unroll
    for (int s = 0; s < 4 * stream_runs; ++s) {
      const int stream = share.first_stream + s / 4 * 64 + 4 * high + s % 4;
      next_inputs[s] =
          next + low < end && stream < batch ? x[(size_t)stream * cols + next + low] : 0;
    }

    if (col >= begin) {
#pragma unroll
      for (int k = 0; k < PIECE_COLS; ++k) {
#pragma unroll
        for (int s = 0; s < stream_runs; ++s) {
          const float4 in = input_piece[k * input_line + 16 * s + my_streams];
#pragma unroll
          for (int r = 0; r < row_runs; ++r) {
            const float4 w = weight_piece[k * weight_line + 16 * r + my_rows];
            sum[r][4 * s] += w * in.x;
            sum[r][4 * s + 1] += w * in.y;
            sum[r][4 * s + 2] += w * in.z;
            sum[r][4 * s + 3] += w * in.w;
          }
        }
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int r = 0; r < row_runs; ++r)
      weight_piece[high * weight_line + 16 * r + low] = next_weights[r];
#pragma unroll
    for (int s = 0; s < stream_runs; ++s) {
      input_piece[low * input_line + 16 * s + high] =
          (float4)(next_inputs[4 * s], next_inputs[4 * s + 1], next_inputs[4 * s + 2],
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
      global float* to = out + ((size_t)share.slice * batch + stream) * rows + row;
      const float4 four = sum[r][s];
      if (rows % 4 == 0) {
        *(global float4*)to = accumulate ? *(global float4*)to + four : four;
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

TILED_KERNEL(aligned_columns, 64, 64)
TILED_KERNEL(aligned_columns, 128, 64)
TILED_KERNEL(aligned_columns, 128, 128)
TILED_KERNEL(unaligned_columns, 64, 64)
TILED_KERNEL(unaligned_columns, 128, 64)
TILED_KERNEL(unaligned_columns, 128, 128)
