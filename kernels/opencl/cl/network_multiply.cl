// The product of one call of a fused network. Built once after each of its weight formats.
//
// A work-item has four rows, a quad, and neighbouring items have neighbouring quads. Where that
// leaves items over, they split the steps into `slices`. An item uses its weights for PACKS packs
// of STREAMS streams.

// One work-item's way through the steps of a row, which for a sparse layer are its blocks.
typedef struct {
  global const Quad* weights;
  global const int* columns;
  local const Words* input;
  int input_room;  // from one pack to the next
  int step_quads;
  int steps;
} Walk;

// The loads of AHEAD steps come before the arithmetic, to keep many in flight.
INLINE void add_steps(Words* sums, const Walk* walk, int step, int slices, const bool sparse,
                      const bool is_last) {
  Quad weights[AHEAD];
  int columns[AHEAD];
#pragma unroll
  for (int a = 0; a < AHEAD; ++a) {
    const int at = step + a * slices;
    const bool inside = !is_last || at < walk->steps;
    weights[a] = inside ? walk->weights[at * walk->step_quads] : (Quad)0;
    columns[a] = !inside ? -1 : sparse ? (int)((uint)walk->columns[at] / BLOCK_COLS) : at;
  }
#pragma unroll
  for (int a = 0; a < AHEAD; ++a) {
#pragma unroll
    for (int p = 0; p < PACKS; ++p) {
      add_quad(
          sums + 4 * p, widen(weights[a]),
          is_last && columns[a] < 0 ? (Words)0 : walk->input[p * walk->input_room + columns[a]]);
    }
  }
}

INLINE void add_walk(Words* sums, const Walk* walk, int step, int slices, const bool sparse) {
#pragma unroll 1
  for (; step + (AHEAD - 1) * slices < walk->steps; step += AHEAD * slices) {
    add_steps(sums, walk, step, slices, sparse, false);
  }
  if (step < walk->steps) add_steps(sums, walk, step, slices, sparse, true);
}

// `parts` gets, for each pack, each slice and each row of a quad, the sums of all quads.
INLINE void multiply(const Call* call, global const float* weights, local const Streams* input,
                     int input_room, local Streams* parts) {
  const uint block_quads = BLOCK_ROWS / 4;
  const uint quads = (call->rows + 3) / 4;
  const uint all_quads = quads * call->items;
  const int steps = (call->cols + (BLOCK_COLS - 1)) / BLOCK_COLS;
  for (uint task = get_local_id(0); task < all_quads * call->slices; task += get_local_size(0)) {
    const uint slice = task / all_quads;
    const uint place = task % all_quads;
    const uint quad = place % quads;
    const Word4 bias = slice == 0 ? ((global const Word4*)(weights + call->bias_at))[quad] : 0;
    Words sums[4 * PACKS] = {0};
    Walk walk = {(global const Quad*)weights + quad,
                 0,
                 (local const Words*)input + place / quads * steps,
                 input_room,
                 quads,
                 steps};
    if (!HAS_SPARSE || call->index_at == 0) {
      add_walk(sums, &walk, slice, call->slices, false);
    } else {
      global const int* index = (global const int*)weights + call->index_at;
      const int first_block = index[quad / block_quads];
      walk.weights =
          (global const Quad*)weights + (int)block_quads * first_block + quad % block_quads;
      walk.columns = index + (quads + block_quads - 1) / block_quads + 1 + first_block;
      walk.step_quads = block_quads;
      walk.steps = index[quad / block_quads + 1] - first_block;
      add_walk(sums, &walk, slice, call->slices, true);
    }
    const Word row_bias[4] = {bias.x, bias.y, bias.z, bias.w};
#pragma unroll
    for (int i = 0; i < 4 * PACKS; ++i) {
      ((local Words*)parts)[(4 * (i / 4 * call->slices + slice) + i % 4) * all_quads + place] =
          sums[i] + row_bias[i % 4];
    }
  }
}

// The value of one row, from the sums of its slices.
INLINE Streams total(local const Streams* parts, int slices, uint all_quads,
                     global const float2* row_terms, Streams input_scales) {
  local const Words* sums = (local const Words*)parts;
  Words sum = *sums;
#pragma unroll 4
  for (int slice = 1; slice < slices; ++slice) sum += sums[4 * slice * all_quads];
  return value_of(sum, row_terms, input_scales);
}
