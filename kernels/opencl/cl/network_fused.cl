// A work-group takes STREAMS streams through the calls of a network, and keeps what passes between
// them in local memory. Built after network_response.cl.
//
// A work-item has four rows, a quad, and neighbouring items have neighbouring quads. Where that
// leaves items over, they split the columns into `slices`.

typedef struct {
  ulong weights_at;       // in floats
  int bias_at, index_at;  // in floats from there; a dense layer has no index
  int rows, cols, items;  // `items` is one stream's own batch
  int slices;
  int passed;  // the length of the next call's input
  int curve;
  float low, high;
} Call;

// One work-item's way through the columns, or through the blocks of a sparse layer.
typedef struct {
  global const float4* weights;
  global const int* columns;
  local const Streams* input;
  int step_quads;
  int steps;
} Walk;

// The loads of AHEAD steps come before the arithmetic, to keep many in flight.
INLINE void add_steps(Streams* sums, const Walk* walk, int step, int slices, const bool sparse,
                      const bool is_last) {
  float4 weights[AHEAD];
  int columns[AHEAD];
#pragma unroll
  for (int a = 0; a < AHEAD; ++a) {
    const int at = step + a * slices;
    const bool inside = !is_last || at < walk->steps;
    weights[a] = inside ? walk->weights[at * walk->step_quads] : (float4)0;
    columns[a] = !inside ? -1 : sparse ? walk->columns[at] : at;
  }
#pragma unroll
  for (int a = 0; a < AHEAD; ++a) {
    add_quad(sums, weights[a], is_last && columns[a] < 0 ? (Streams)0 : walk->input[columns[a]]);
  }
}

INLINE void add_walk(Streams* sums, const Walk* walk, int step, int slices, const bool sparse) {
#pragma unroll 1
  for (; step + (AHEAD - 1) * slices < walk->steps; step += AHEAD * slices) {
    add_steps(sums, walk, step, slices, sparse, false);
  }
  if (step < walk->steps) add_steps(sums, walk, step, slices, sparse, true);
}

// `parts` gets, for each slice and each row of a quad, the sums of all quads.
INLINE void multiply(const Call* call, global const float* weights, local const Streams* input,
                     local Streams* parts) {
  const uint quads = (call->rows + 3) / 4;
  const uint all_quads = quads * call->items;
  for (uint task = get_local_id(0); task < all_quads * call->slices; task += get_local_size(0)) {
    const uint slice = task / all_quads;
    const uint place = task % all_quads;
    const uint quad = place % quads;
    const float4 bias = slice == 0 ? ((global const float4*)(weights + call->bias_at))[quad] : 0;
    Streams sums[4] = {0};
    Walk walk = {(global const float4*)weights + quad, 0, input + place / quads * call->cols, quads,
                 call->cols};
    if (call->index_at == 0) {
      add_walk(sums, &walk, slice, call->slices, false);
    } else {
      global const int* index = (global const int*)weights + call->index_at;
      const int first_block = index[quad / 4];
      walk.weights = (global const float4*)weights + 4 * first_block + quad % 4;
      walk.columns = index + (quads + 3) / 4 + 1 + first_block;
      walk.step_quads = 4;
      walk.steps = index[quad / 4 + 1] - first_block;
      add_walk(sums, &walk, slice, call->slices, true);
    }
    add_quad(sums, bias, 1);
#pragma unroll
    for (int r = 0; r < 4; ++r) parts[(4 * slice + r) * all_quads + place] = sums[r];
  }
}

// Element `at` of the call's output, which repeats without end.
INLINE Streams output_at(const Call* call, local const Streams* parts, uint at) {
  const uint quads = (call->rows + 3) / 4;
  const uint all_quads = quads * call->items;
  const uint row = at < call->rows ? at : at % call->rows;
  const uint item = call->items == 1 ? 0 : at / call->rows % call->items;
  parts += row % 4 * all_quads + item * quads + row / 4;
  Streams sum = *parts;
#pragma unroll 4
  for (int slice = 1; slice < call->slices; ++slice) sum += parts[4 * slice * all_quads];
  return respond(sum, call->curve, call->low, call->high);
}

// Runs the calls from `first` to `last`. `x` has `given` floats for each stream, which are repeated
// or cut to fit, and `out` gets the last call's output as it is.
kernel void run_calls(global const float* restrict weights, global const Call* restrict calls,
                      global const float* restrict x, global float* restrict out,
                      local Streams* input, int input_room, int streams, int first, int last,
                      int given) {
  local Streams* parts = input + input_room;
  const int first_stream = get_group_id(0) * STREAMS;
  Call call = calls[first];
  for (uint at = get_local_id(0); at < call.cols * call.items; at += get_local_size(0)) {
    StreamValues values;
#pragma unroll
    for (int s = 0; s < STREAMS; ++s) {
      values.each[s] = first_stream + s < streams ? x[(first_stream + s) * given + at % given] : 0;
    }
    input[at] = values.all;
  }

  for (int index = first; index <= last; ++index) {
    const Call next = calls[min(index + 1, last)];
    barrier(CLK_LOCAL_MEM_FENCE);
    multiply(&call, weights + call.weights_at, input, parts);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int length = index < last ? call.passed : call.rows * call.items;
    for (int at = get_local_id(0); at < length; at += get_local_size(0)) {
      const StreamValues values = {output_at(&call, parts, at)};
      if (index < last) {
        input[at] = values.all;
        continue;
      }
#pragma unroll
      for (int s = 0; s < STREAMS; ++s) {
        if (first_stream + s < streams) out[(first_stream + s) * length + at] = values.each[s];
      }
    }
    call = next;
  }
}
