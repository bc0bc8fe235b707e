// The dense and the sparse product, for one stream or a few in each work-item.
//
// A work-item owns four neighbouring rows, and `lanes` neighbouring items own a tile of rows, so a
// column is read in one coalesced piece. The rest of the group splits the columns, and the group
// adds up its sums in local memory. Where that still gives too few groups, the columns are cut into
// `slices`, each with groups and an output of its own, which add_slices then adds.
//
// A sparse `index` holds the number of blocks before each group of rows, then their total, then
// the blocks' columns.

#define INLINE static inline __attribute__((always_inline))
#define MOST_STREAMS 8

// Columns start on 16 bytes only where the stride is a multiple of 4.
enum Layout { aligned_columns, unaligned_columns, sparse_blocks };

// Only kernels say restrict: Oclgrind cannot run a function that does once it is inlined.
#define PRODUCT_PARAMETERS(alone)                                                                \
  global const float *alone weights, global const int *alone index, global const float *alone x, \
      global float *alone out, local float4 *sums, int rows, int cols, int stride, int batch,    \
      int lanes, int slices, int accumulate
#define PRODUCT_ARGUMENTS \
  weights, index, x, out, sums, rows, cols, stride, batch, lanes, slices, accumulate

INLINE float4 load_four(global const float* address, enum Layout layout) {
  return layout == unaligned_columns ? vload4(0, address) : *(global const float4*)address;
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

INLINE void store_sum(global float* out, float sum, int accumulate) {
  *out = accumulate ? *out + sum : sum;
}

// A work-item's way along its four rows. A step is one column of a dense matrix, or one block of a
// sparse one.
typedef struct {
  global const float* weights;
  global const int* columns;
  size_t step_floats;
  int steps;
} Walk;

INLINE Walk start_walk(global const float* weights, global const int* index, int rows, int cols,
                       int stride, int lanes, int tile, const enum Layout layout) {
  const int lane = get_local_id(0) & (lanes - 1);
  const int row = 4 * (tile * lanes + lane);
  Walk walk = {weights + row, index, stride, cols};
  if (layout == sparse_blocks) {
    const int first_block = index[tile];
    walk.weights = weights + (size_t)first_block * 16 + 4 * lane;
    walk.columns = index + (rows + 15) / 16 + 1 + first_block;
    walk.step_floats = 16;
    walk.steps = index[tile + 1] - first_block;
  }
  if (row >= rows) walk.steps = 0;
  return walk;
}

INLINE float4 weights_at(Walk walk, int step, const enum Layout layout) {
  return load_four(walk.weights + step * walk.step_floats, layout);
}

INLINE int column_at(Walk walk, int step, const enum Layout layout) {
  return layout == sparse_blocks ? walk.columns[step] : step;
}

// `sums` holds one value for each stream and work-item. The first `lanes` of each stream get
// totals.
INLINE void add_up_columns(local float4* sums, int lanes, const int streams) {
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

// With `keeps_x`, the group first copies its one stream's input into local memory. For an input
// across the bus, that is a few wide reads in place of many narrow ones.
INLINE void product(PRODUCT_PARAMETERS(), const enum Layout layout, const int streams,
                    const bool keeps_x) {
  const int item = get_local_id(0);
  const int items = get_local_size(0);
  const int depth = over_lanes(items, lanes);
  const Share share = group_share(rows, 4 * lanes, batch, streams);
  const int first_row = share.tile * 4 * lanes;

  const Walk walk = start_walk(weights, index, rows, cols, stride, lanes, share.tile, layout);
  const int slice_steps = (walk.steps + slices - 1) / slices;
  const int end = min(walk.steps, (share.slice + 1) * slice_steps);

  // Streams past the end of the batch repeat its last one, and are not stored.
  global const float* input[MOST_STREAMS];
  float4 sum[MOST_STREAMS];
#pragma unroll
  for (int s = 0; s < streams; ++s) {
    input[s] = x + (size_t)min(share.first_stream + s, batch - 1) * cols;
    sum[s] = 0;
  }

  local float* kept = (local float*)(sums + items);
  if (keeps_x) {
    for (int j = item; 4 * j < cols; j += items) sums[items + j] = ((global const float4*)x)[j];
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  // Four steps at once keep enough loads in flight to fill the memory bus, and to wait only once
  // for an input in far memory.
#pragma unroll 1
  for (int step = share.slice * slice_steps + over_lanes(item, lanes); step < end;
       step += 4 * depth) {
    float4 w[4];
    int column[4];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      w[k] = step + k * depth < end ? weights_at(walk, step + k * depth, layout) : (float4)0;
      column[k] = step + k * depth < end ? column_at(walk, step + k * depth, layout) : 0;
    }
#pragma unroll
    for (int k = 0; k < 4; ++k) {
#pragma unroll
      for (int s = 0; s < streams; ++s) {
        const float value = keeps_x ? kept[column[k]] : input[s][column[k]];
        sum[s] += w[k] * (step + k * depth < end ? value : 0);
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
      store_sum(out + (size_t)s * rows + row, ((local float*)(sums + s * items))[row], accumulate);
    }
  }
}

#define PRODUCT_KERNEL(layout, name, streams, keeps_x)        \
  kernel void layout##_##name(PRODUCT_PARAMETERS(restrict)) { \
    product(PRODUCT_ARGUMENTS, layout, streams, keeps_x);     \
  }
#define PRODUCT_KERNELS(layout)         \
  PRODUCT_KERNEL(layout, kept, 1, true) \
  PRODUCT_KERNEL(layout, 1, 1, false)   \
  PRODUCT_KERNEL(layout, 4, 4, false)   \
  PRODUCT_KERNEL(layout, 8, 8, false)

PRODUCT_KERNELS(aligned_columns)
PRODUCT_KERNELS(unaligned_columns)
PRODUCT_KERNELS(sparse_blocks)

kernel void add_slices(global const float* restrict parts, global float* restrict out, ulong count,
                       int slices, int accumulate) {
  const size_t i = get_global_id(0);
  if (i >= count) return;
  float sum = 0;
#pragma unroll 8
  for (int slice = 0; slice < slices; ++slice) sum += parts[slice * count + i];
  store_sum(out + i, sum, accumulate);
}

// Brings far memory onto the device. A kernel starts sooner after another than a copy command does.
kernel void copy_near(global const float4* restrict from, global float4* restrict to, ulong count) {
  const size_t i = get_global_id(0);
  if (i < count) to[i] = from[i];
}
