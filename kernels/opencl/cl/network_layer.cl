// One layer of a chain, with its bias and activation. Built after network_response.cl and
// the layer's weight format.
//
// Four rows are a quad, and STREAMS of the batch a pack. Dense weights lie quad after quad and
// inputs pack after pack, each with its columns in order. A work-item holds the sums of a few quads
// and packs. `depth` neighbouring items split the columns, so they read both operands in whole
// cache lines, and a small layer fills the device without a second launch to add up parts.
//
// A quantised layer takes four columns in a step, and whatever writes its input rounds it to bytes.
// Where the range of that input is not stated, enter_scaled does so in a launch of its own.

#define MOST_QUADS 2
#define MOST_PACKS 2
#define MOST_AHEAD 8
#define BLOCK_QUADS (BLOCK_ROWS / 4)

typedef struct {
  int rows, cols;
  int bias_at, index_at;  // in floats from the start of the weights
  int batch;              // of all streams
  int items;              // of one stream's own batch
  int depth_log, row_lanes_log, pack_lanes_log;
  int next_cols, next_items, next_pack;  // how the reader of the output wants it
  int curve;
  float low, high;
  int warmed_floats;      // of the next layer's weights
  float next_reciprocal;  // by which the output is multiplied and rounded; 0 leaves it as floats
  int scales_at;          // of the inputs that enter_scaled wrote, in steps of a pack; otherwise 0
  int uploaded;           // floats of one stream, for `enter`
} Layer;

// The weights of a large network are never in the cache, so each layer fetches the next one's.
INLINE void warm(global const float* weights, int floats) {
  const int line_floats = 32;
  for (int at = get_global_id(0) * line_floats; at < floats;
       at += get_global_size(0) * line_floats) {
#if PTX
    asm volatile("prefetch.global.L2 [%0];" ::"l"(weights + at));
#else
    prefetch(weights + at, line_floats);
#endif
  }
}

#ifdef ROUNDS
// Writes one column of a pack into a quantised layer's input.
INLINE void put_bytes(global uchar* input, int cols, int pack, int col, Streams value) {
  const StreamValues values = {value};
#pragma unroll
  for (int s = 0; s < STREAMS; ++s) {
    input[byte_at(pack * ((cols + 3) & -4) + col, s, STREAMS)] = rounded(values.each[s]);
  }
}
#endif

// Writes one row of a pack into the next layer's input, repeated or cut to fit.
INLINE void pass_on(global float* out, const Layer* layer, int pack, int row, Streams value) {
  if (layer->next_pack == STREAMS && layer->items == layer->next_items &&
      (layer->items == 1 || layer->rows == layer->next_cols)) {
#ifdef ROUNDS
    if (layer->next_reciprocal != 0) {
      for (int col = row; col < layer->next_cols; col += layer->rows) {
        put_bytes((global uchar*)out, layer->next_cols, pack, col, value * layer->next_reciprocal);
      }
      return;
    }
#endif
    global Streams* to = (global Streams*)out + pack * layer->next_cols;
    for (int col = row; col < layer->next_cols; col += layer->rows) to[col] = value;
    return;
  }
  const StreamValues values = {value};
  const uint cols = layer->next_cols;
#pragma unroll
  for (int s = 0; s < STREAMS; ++s) {
    const uint mine = pack * STREAMS + s;
    if (mine >= layer->batch) break;
    for (uint at = mine % layer->items * layer->rows + row; at < layer->next_items * cols;
         at += layer->items * layer->rows) {
      const uint next = mine / layer->items * layer->next_items + at / cols;
      const uint lane = next & (layer->next_pack - 1);
#ifdef ROUNDS
      if (layer->next_reciprocal != 0) {
        ((global uchar*)
             out)[(next - lane) * ((cols + 3) & -4) + byte_at(at % cols, lane, layer->next_pack)] =
            rounded(values.each[s] * layer->next_reciprocal);
        continue;
      }
#endif
      out[(next - lane) * cols + at % cols * layer->next_pack + lane] = values.each[s];
    }
  }
}

// One work-item's way through the steps of its rows, which for a sparse layer are its blocks.
typedef struct {
  global const Quad* weights[MOST_QUADS];
  global const Words* inputs[MOST_PACKS];
  global const int* columns;
  int steps;
} Walk;

// `ahead` steps at once, with all loads before the arithmetic, to keep many in flight.
INLINE void add_steps(Words* sums, const Walk* walk, int step, int depth, const int quads,
                      const int packs, const int ahead, const bool sparse, const bool is_last) {
  Quad weights[MOST_AHEAD][MOST_QUADS];
  Words inputs[MOST_AHEAD][MOST_PACKS];
#pragma unroll
  for (int a = 0; a < ahead; ++a) {
    const int at = step + a * depth;
    const bool inside = !is_last || at < walk->steps;
    const int column = sparse && inside ? (uint)walk->columns[at] / BLOCK_COLS : at;
#pragma unroll
    for (int q = 0; q < quads; ++q) {
      weights[a][q] = inside ? walk->weights[q][sparse ? BLOCK_QUADS * at : at] : (Quad)0;
    }
#pragma unroll
    for (int p = 0; p < packs; ++p) inputs[a][p] = inside ? walk->inputs[p][column] : (Words)0;
  }
#pragma unroll
  for (int a = 0; a < ahead; ++a) {
#pragma unroll
    for (int i = 0; i < packs * quads; ++i) {
      add_quad(sums + 4 * i, widen(weights[a][i % quads]), inputs[a][i / quads]);
    }
  }
}

// Adds up slices of `width` sums, each `width + 1` from the last, until few are left.
INLINE int fold_slices(local Words* parts, int slices, int width_log) {
  const int stride = (1 << width_log) + 1;
#pragma unroll 1
  for (; slices > 16; slices /= 8) {
    const int kept = slices / 8;
    for (int i = get_local_id(0); i < kept << width_log; i += get_local_size(0)) {
      local Words* first = parts + i + (i >> width_log);
      Words sum = *first;
#pragma unroll
      for (int k = 1; k < 8; ++k) sum += first[k * kept * stride];
      *first = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return slices;
}

#define LAYER_PARAMETERS(alone)                                                            \
  global const float *alone weights, global const Words *alone x, global float *alone out, \
      global const float *alone next_weights, local Words *parts, const Layer layer

INLINE void run_layer(LAYER_PARAMETERS(), const int quads, const int packs, const int ahead,
                      const bool sparse) {
  const int depth = 1 << layer.depth_log;
  const int slice = get_local_id(0) & (depth - 1);
  const int lane = get_local_id(0) >> layer.depth_log;
  const int row_lane_mask = (1 << layer.row_lanes_log) - 1;
  const int last_quad = (layer.rows - 1) / 4;
  const int last_pack = (layer.batch - 1) / STREAMS;
  // Groups that read the same weights are neighbours.
  const uint pack_tiles = (last_pack / packs >> layer.pack_lanes_log) + 1;
  const int tile_quad = (get_group_id(0) / pack_tiles << layer.row_lanes_log) * quads;
  const int tile_pack = (get_group_id(0) % pack_tiles << layer.pack_lanes_log) * packs;

  // Quads and packs past the end repeat the last one, and are not stored.
  const int steps = (layer.cols + (BLOCK_COLS - 1)) / BLOCK_COLS;
  Walk walk = {.steps = steps};
  const int first_quad = min(tile_quad + (lane & row_lane_mask) * quads, last_quad / quads * quads);
  int first_block = 0;
  if (sparse) {
    global const int* index = (global const int*)weights + layer.index_at;
    first_block = index[first_quad / BLOCK_QUADS];
    walk.steps = index[first_quad / BLOCK_QUADS + 1] - first_block;
    walk.columns = index + last_quad / BLOCK_QUADS + 2 + first_block;
  }
#pragma unroll
  for (int q = 0; q < quads; ++q) {
    const int quad = min(first_quad + q, last_quad);
    walk.weights[q] = (global const Quad*)weights +
                      (sparse ? BLOCK_QUADS * first_block + quad % BLOCK_QUADS : quad * steps);
  }
#pragma unroll
  for (int p = 0; p < packs; ++p) {
    const int pack = tile_pack + (lane >> layer.row_lanes_log) * packs + p;
    walk.inputs[p] = x + min(pack, last_pack) * steps;
  }

  Words sums[4 * MOST_QUADS * MOST_PACKS];
#pragma unroll
  for (int i = 0; i < 4 * quads * packs; ++i) sums[i] = 0;
  int step = slice;
#pragma unroll 1
  for (; step + (ahead - 1) * depth < walk.steps; step += ahead * depth) {
    add_steps(sums, &walk, step, depth, quads, packs, ahead, sparse, false);
  }
  if (step < walk.steps) add_steps(sums, &walk, step, depth, quads, packs, ahead, sparse, true);
  warm(next_weights, layer.warmed_floats);

  const int pass_log = quads * packs == 1 ? 2 : 3;
  const int pass_sums = 1 << pass_log;
  const int width_log = layer.row_lanes_log + layer.pack_lanes_log + pass_log;
  const int stride = (1 << width_log) + 1;  // An odd one keeps the slices on different banks.
#pragma unroll
  for (int first = 0; first < 4 * quads * packs; first += pass_sums) {
    if (first > 0) barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (int i = 0; i < pass_sums; ++i) {
      parts[slice * stride + lane * pass_sums + i] = sums[first + i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const int slices = fold_slices(parts, depth, width_log);
#pragma unroll 1
    for (int at = get_local_id(0); at < 1 << width_log; at += get_local_size(0)) {
      const int owner = at >> pass_log;
      const int i = first + (at & (pass_sums - 1));
      const int row = 4 * (tile_quad + (owner & row_lane_mask) * quads) + i % (4 * quads);
      const int pack = tile_pack + (owner >> layer.row_lanes_log) * packs + i / (4 * quads);
      if (row >= layer.rows || pack > last_pack) continue;
      const Word bias = ((global const Word*)weights)[layer.bias_at + row];
      Words sum = 0;
#pragma unroll 4
      for (int k = 0; k < slices; ++k) sum += parts[k * stride + at];
      Streams scales = 1;
      if (IS_QUANTISED && layer.scales_at != 0) {
        scales = ((global const Streams*)x)[layer.scales_at + pack];
      }
      const Streams value =
          value_of(sum + bias, row_terms_at(weights + layer.bias_at, layer.rows, row), scales);
      pass_on(out, &layer, pack, row, respond(value, layer.curve, layer.low, layer.high));
    }
  }
}

#define LAYER_KERNEL(kind, quads, packs, ahead, sparse)                                  \
  kernel void kind##_##quads##_##packs##_##ahead(LAYER_PARAMETERS(restrict)) {           \
    run_layer(weights, x, out, next_weights, parts, layer, quads, packs, ahead, sparse); \
  }

LAYER_KERNEL(dense, 1, 1, 4, false)
#if STREAMS == 1
LAYER_KERNEL(dense, 1, 1, 8, false)
#else
LAYER_KERNEL(dense, 1, 2, 4, false)
LAYER_KERNEL(dense, 2, 2, 2, false)
LAYER_KERNEL(dense, 2, 2, 4, false)
#endif
#if HAS_SPARSE
LAYER_KERNEL(sparse, 1, 1, 4, true)
#endif
#if HAS_SPARSE && STREAMS > 1
LAYER_KERNEL(sparse, 2, 2, 2, true)
#endif

#if defined(HAS_TILES) && STREAMS == 4
// A warp has 8 quads and 8 packs, and all of their steps. Neighbouring warps have the same packs.
kernel void tiles(LAYER_PARAMETERS(restrict)) {
  const uint quads = (layer.rows + 3) / 4, steps = (layer.cols + 3) / 4;
  const uint last_pack = (layer.batch - 1) / 4, row_tiles = (quads + 7) / 8;
  const uint warp = get_global_id(0) / 32, lane = get_local_id(0) % 32;
  const uint quad = warp % row_tiles * 8 + lane / 4, first_pack = warp / row_tiles * 8;
  if (first_pack > last_pack) return;
  Words sums[8];
  multiply_tile(sums, (global const Quad*)weights + min(quad, quads - 1) * steps,
                x + min(first_pack + lane / 4, last_pack) * steps, steps);
  warm(next_weights, layer.warmed_floats);
  // Where the next layer takes bytes, the four rows of a stream are one word of its input.
  const bool makes_words = layer.next_reciprocal != 0 && layer.next_pack == 4 &&
                           layer.rows % 4 == 0 && layer.items == 1 && layer.next_items == 1;
  const uint next_steps = (layer.next_cols + 3) / 4;
#pragma unroll 1
  for (int p = 0; p < 2; ++p) {
    const uint pack = first_pack + lane % 4 * 2 + p;
    if (quad >= quads || pack > last_pack) return;
    const Streams scales =
        layer.scales_at != 0 ? ((global const Streams*)x)[layer.scales_at + pack] : 1;
    uint4 words = 0;
#pragma unroll
    for (int r = 0; r < 4; ++r) {
      const int row = min((int)(4 * quad + r), layer.rows - 1);
      const Words sum = (p == 0 ? sums[2 * r] : sums[2 * r + 1]) +
                        ((global const Word*)weights)[layer.bias_at + row];
      const Streams value =
          respond(value_of(sum, row_terms_at(weights + layer.bias_at, layer.rows, row), scales),
                  layer.curve, layer.low, layer.high);
      if (makes_words) {
        const Streams v = value * layer.next_reciprocal;
        words |= (uint4)(rounded(v.x), rounded(v.y), rounded(v.z), rounded(v.w)) << 8 * r;
      } else if (row == 4 * quad + r) {
        pass_on(out, &layer, pack, row, value);
      }
    }
    for (uint step = quad; makes_words && step < next_steps; step += quads) {
      ((global uint4*)out)[pack * next_steps + step] = words;
    }
  }
}
#endif

// Brings the first layer's input, where one stream follows another, into packs. An upload of
// another length is fitted as in the host's take_upload.
kernel void enter(global const float* restrict from, global Streams* restrict to,
                  global const float* restrict next_weights, const Layer layer) {
  warm(next_weights, layer.warmed_floats);
  const uint first = get_global_id(0) / layer.cols * STREAMS;
  const uint col = get_global_id(0) % layer.cols;
  if (first >= layer.batch) return;
  const uint wanted = layer.items * layer.cols;
  uint starts[STREAMS];
  uint places[STREAMS];
  StreamValues values;
#pragma unroll
  for (uint s = 0; s < STREAMS; ++s) {
    const uint mine = min(first + s, (uint)layer.batch - 1);
    starts[s] = mine / layer.items * layer.uploaded;
    places[s] = mine % layer.items * layer.cols + col;
    values.each[s] = from[starts[s] + places[s] % layer.uploaded];
  }
  for (uint piece = wanted; piece < layer.uploaded; piece += wanted) {
#pragma unroll
    for (uint s = 0; s < STREAMS; ++s) {
      if (piece + places[s] < layer.uploaded) values.each[s] += from[starts[s] + piece + places[s]];
    }
  }
#if IS_QUANTISED
  put_bytes((global uchar*)to, layer.cols, first / STREAMS, col,
            values.all * layer.next_reciprocal);
#else
  to[get_global_id(0)] = values.all;
#endif
}

#if IS_QUANTISED
// The same for an input of any range. Each work-group scales one vector of the batch.
kernel void enter_scaled(global const float* restrict from, global uchar* restrict to,
                         global const float* restrict next_weights, const Layer layer) {
  local uint range;
  warm(next_weights, layer.warmed_floats);
  const uint mine = get_group_id(0);
  if (get_local_id(0) == 0) range = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  uint most = 0;
  for (uint col = get_local_id(0); col < layer.cols; col += get_local_size(0)) {
    most = max(most, magnitude_bits(from[mine * layer.cols + col]));
  }
  atomic_max(&range, most);
  barrier(CLK_LOCAL_MEM_FENCE);
  const float scale = input_scale(range);
  if (get_local_id(0) == 0) ((global float*)to)[layer.scales_at * STREAMS + mine] = scale;
  for (uint col = get_local_id(0); col < layer.cols; col += get_local_size(0)) {
    to[byte_at(mine / STREAMS * ((layer.cols + 3) & -4) + col, mine % STREAMS, STREAMS)] =
        rounded(from[mine * layer.cols + col] * reciprocal_of(scale));
  }
}
#endif
