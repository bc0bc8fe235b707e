// The dense and the sparse product, for one stream or a few in each work-item. Built after a
// weight format, whose names floating.cl explains.
//
// A work-item owns four neighbouring rows, and `lanes` neighbouring items own a tile of rows, so a
// column is read in one coalesced piece. The rest of the group splits the columns, and the group
// adds up its sums in local memory. Where that still gives too few groups, the columns are cut into
// `slices`, each with groups and an output of its own, which add_slices then adds.
//
// A sparse `index` holds the number of blocks before each group of rows, then their total, then
// the blocks' columns.

#define MOST_STREAMS 8

// Columns start on a whole Quad only where the stride is a multiple of 4.
enum Layout { aligned_columns, unaligned_columns, dense_blocks, sparse_blocks };

// A group may first copy its one stream's input into local memory. For an input across the bus,
// that is a few wide reads in place of many narrow ones. It may also round floats on the way.
enum Input { read_directly, kept, rounded_and_kept };

// Only kernels say restrict: Oclgrind cannot run a function that does once it is inlined.
#define PRODUCT_PARAMETERS(alone)                                                                \
  global const Weight *alone weights, global const int *alone index, global const Word *alone x, \
      global Word *alone out, local Word4 *sums, int rows, int cols, int stride, int batch,      \
      int lanes, int slices, int accumulate
#define PRODUCT_ARGUMENTS \
  weights, index, x, out, sums, rows, cols, stride, batch, lanes, slices, accumulate

INLINE Quad load_four(global const Weight* address, enum Layout layout) {
  return layout == unaligned_columns ? load_unaligned(address) : *(global const Quad*)address;
}

// A step is the columns of one block, which for floating-point weights is a single one.
INLINE int steps_across(int cols) { return (cols + (BLOCK_COLS - 1)) / BLOCK_COLS; }

// Where a row of a dense matrix starts, and how far it is to its next step.
INLINE size_t row_start(int row, int cols, const enum Layout layout) {
  if (layout != dense_blocks) return row;
  return (size_t)(row & -BLOCK_ROWS) * steps_across(cols) + (row & (BLOCK_ROWS - 1));
}
INLINE size_t step_length(int stride, const enum Layout layout) {
  return layout == dense_blocks || layout == sparse_blocks ? BLOCK_ROWS : stride;
}

// Lanes are a power of two. A small product's time is mostly its set-up, where divisions show.
INLINE int over_lanes(int value, int lanes) { return value >> (31 - clz(lanes)); }

// A work-group's share of the product.
typedef struct {
  int tile;
  int first_stream;
  int slice;
} Share;

// Groups that read the same weights are neighbours, so that the cache serves all but the first.
INLINE Share group_share(int rows, int tile_rows, int batch, int tile_streams) {
  const uint stream_tiles = (batch + tile_streams - 1) / tile_streams;
  const uint row_tiles = (rows + tile_rows - 1) / tile_rows;
  const uint group = get_group_id(0);
  const Share share = {group / stream_tiles % row_tiles, group % stream_tiles * tile_streams,
                       group / stream_tiles / row_tiles};
  return share;
}

INLINE void store_sum(global Word* out, Word sum, int accumulate) {
  *out = accumulate ? accumulated(*out, sum) : sum;
}

// A work-item's way along its four rows.
typedef struct {
  global const Weight* weights;
  global const int* columns;
  size_t step_length;
  int steps;
} Walk;

INLINE Walk start_walk(global const Weight* weights, global const int* index, int rows, int cols,
                       int stride, int lanes, int tile, const enum Layout layout) {
  const int lane = get_local_id(0) & (lanes - 1);
  const int row = 4 * (tile * lanes + lane);
  Walk walk = {weights + row_start(row, cols, layout), index, step_length(stride, layout),
               steps_across(cols)};
  if (layout == sparse_blocks) {
    // Quantised blocks have so few rows that a tile may hold several.
    const int group = IS_QUANTISED ? min(row, rows - 1) / BLOCK_ROWS : tile;
    const int first_block = index[group];
    walk.weights =
        weights + (size_t)first_block * BLOCK_ROWS + (IS_QUANTISED ? row % BLOCK_ROWS : 4 * lane);
    walk.columns = index + (rows + (BLOCK_ROWS - 1)) / BLOCK_ROWS + 1 + first_block;
    walk.steps = index[group + 1] - first_block;
  }
  if (row >= rows) walk.steps = 0;
  return walk;
}

INLINE Quad weights_at(Walk walk, int step, const enum Layout layout) {
  return load_four(walk.weights + step * walk.step_length, layout);
}

// The input's word for a step.
INLINE int column_at(Walk walk, int step, const enum Layout layout) {
  return layout == sparse_blocks ? (uint)walk.columns[step] / BLOCK_COLS : step;
}

// `sums` holds one value for each stream and work-item. The first `lanes` of each stream get
// totals.
INLINE void add_up_columns(local Word4* sums, int lanes, const int streams) {
  const int item = get_local_id(0);
  const int items = get_local_size(0);
  barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
  for (int active = items / 2; active >= lanes; active /= 2) {
    if (item < active) {
#pragma unroll
      for (int s = 0; s < streams; ++s) sums[s * items + item] += sums[s * items + item + active];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

INLINE void product(PRODUCT_PARAMETERS(), const enum Layout layout, const int streams,
                    const enum Input source) {
  const int item = get_local_id(0);
  const int items = get_local_size(0);
  const int depth = over_lanes(items, lanes);
  const Share share = group_share(rows, 4 * lanes, batch, streams);
  const int first_row = share.tile * 4 * lanes;

  const Walk walk = start_walk(weights, index, rows, cols, stride, lanes, share.tile, layout);
  const int slice_steps = (walk.steps + slices - 1) / slices;
  const int end = min(walk.steps, (share.slice + 1) * slice_steps);

  // Streams past the end of the batch repeat its last one, and are not stored.
  global const Word* input[MOST_STREAMS];
  Word4 sum[MOST_STREAMS];
#pragma unroll
  for (int s = 0; s < streams; ++s) {
    input[s] = x + (size_t)min(share.first_stream + s, batch - 1) * steps_across(cols);
    sum[s] = 0;
  }

  local Word* copy = (local Word*)(sums + items);
  if (source == kept) {
    for (int j = item; 4 * j < steps_across(cols); j += items) {
      sums[items + j] = ((global const Word4*)x)[j];
    }
  }
#if IS_QUANTISED
  if (source == rounded_and_kept) {
    for (int j = item; 4 * j < cols; j += items) {
      copy[j] = rounded_step(((global const float4*)x)[j], cols - 4 * j);
    }
  }
#endif
  if (source != read_directly) barrier(CLK_LOCAL_MEM_FENCE);

    // Four steps at once keep enough loads in flight to fill the memory bus, and to wait only once
    // for an input in far memory.
#pragma unroll 1
  for (int step = share.slice * slice_steps + over_lanes(item, lanes); step < end;
       step += 4 * depth) {
    Quad w[4];
    int column[4];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      w[k] = step + k * depth < end ? weights_at(walk, step + k * depth, layout) : (Quad)0;
      column[k] = step + k * depth < end ? column_at(walk, step + k * depth, layout) : 0;
    }
#pragma unroll
    for (int k = 0; k < 4; ++k) {
#pragma unroll
      for (int s = 0; s < streams; ++s) {
        const Word value = source != read_directly ? copy[column[k]] : input[s][column[k]];
        sum[s] = add_rows(sum[s], widen(w[k]), step + k * depth < end ? value : 0);
      }
    }
  }

#pragma unroll
  for (int s = 0; s < streams; ++s) sums[s * items + item] = sum[s];
  add_up_columns(sums, lanes, streams);

  out += ((size_t)share.slice * batch + share.first_stream) * rows + first_row;
#pragma unroll 1
  for (int i = item; i < 4 * lanes * streams; i += items) {
    const int s = over_lanes(i / 4, lanes);
    const int row = i & (4 * lanes - 1);
    if (first_row + row < rows && share.first_stream + s < batch) {
      store_sum(out + (size_t)s * rows + row, ((local Word*)(sums + s * items))[row], accumulate);
    }
  }
}

#define PRODUCT_KERNEL(layout, name, streams, source)         \
  kernel void layout##_##name(PRODUCT_PARAMETERS(restrict)) { \
    product(PRODUCT_ARGUMENTS, layout, streams, source);      \
  }
#define PRODUCT_KERNELS(layout)               \
  PRODUCT_KERNEL(layout, kept, 1, kept)       \
  PRODUCT_KERNEL(layout, 1, 1, read_directly) \
  PRODUCT_KERNEL(layout, 4, 4, read_directly) \
  PRODUCT_KERNEL(layout, 8, 8, read_directly)

#if IS_QUANTISED
PRODUCT_KERNELS(dense_blocks)
PRODUCT_KERNEL(dense_blocks, rounded, 1, rounded_and_kept)
PRODUCT_KERNEL(sparse_blocks, rounded, 1, rounded_and_kept)
#else
PRODUCT_KERNELS(aligned_columns)
PRODUCT_KERNELS(unaligned_columns)
#endif
#if HAS_SPARSE
PRODUCT_KERNELS(sparse_blocks)
#endif

kernel void add_slices(global const Word* restrict parts, global Word* restrict out, ulong count,
                       int slices, int accumulate) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  Word sum = 0;
#pragma unroll 8
  for (int slice = 0; slice < slices; ++slice) sum += parts[slice * count + i];
  store_sum(out + i, sum, accumulate);
}

// Brings far memory onto the device. A kernel starts sooner after another than a copy command does.
kernel void copy_near(global const float4* restrict from, global float4* restrict to, ulong count) {
  const size_t i = get_global_id(0);
  if (i < count) to[i] = from[i];
}

#if IS_QUANTISED
// Rounds `count` floats to bytes, with each stream's `cols` in whole words. The loads are aligned
// whatever `cols` is, since they may cross the bus. It leaves the padding as it is.
kernel void round_inputs(global const float4* restrict from, global uint* restrict to, ulong count,
                         int cols) {
  const size_t i = get_global_id(0);
  if (4 * i >= count) return;
  const uint word = rounded_step(from[i], 4);
  if (cols % 4 == 0) {
    to[i] = word;
    return;
  }
  for (size_t at = 4 * i; at < 4 * i + 4 && at < count; ++at) {
    ((global uchar*)to)[at + at / cols * (4 - cols % 4)] = word >> at % 4 * 8;
  }
}
#endif
