// A work-group takes PACKS packs of STREAMS streams through the calls of a network, and keeps what
// passes between them in local memory: as bytes for a quantised layer, and otherwise as floats.
// Built last. EACH_FORMAT applies a macro to the numbers of the network's FORMATS weight formats.

#define HAS_FORMAT(call, number) (FORMATS == 1 || (call)->format == number)

// Element `at` of the call's output, which repeats without end.
INLINE Streams output_at(const Call* call, local const Streams* parts, int pack, uint at) {
  const uint quads = (call->rows + 3) / 4;
  const uint all_quads = quads * call->items;
  const uint row = at < call->rows ? at : at % call->rows;
  const uint item = call->items == 1 ? 0 : at / call->rows % call->items;
  parts += (4 * pack * call->slices + row % 4) * all_quads + item * quads + row / 4;
  Streams sum = 0;
#define TOTAL(number) \
  if (HAS_FORMAT(call, number)) sum = total_##number(parts, call->slices, all_quads);
  EACH_FORMAT(TOTAL)
  return respond(sum, call->curve, call->low, call->high);
}

// Stores element `at` of a pack's input as the call reads it.
INLINE void put_input(const Call* call, local Streams* input, int at, StreamValues values) {
#ifdef ROUNDS
  if (call->is_quantised) {
    // Each item of a stream's own batch starts on a word.
    const uint col = call->items == 1 ? at : at + at / call->cols * (-call->cols & 3);
#pragma unroll
    for (int s = 0; s < STREAMS; ++s) {
      ((local uchar*)input)[byte_at(col, s, STREAMS)] = rounded(values.each[s]);
    }
    return;
  }
#endif
  input[at] = values.all;
}

// Runs the calls from `first` to `last`. `x` has `given` floats for each stream, which are repeated
// or cut to fit, and `out` gets the last call's output as it is.
kernel void run_calls(global const float* restrict weights, global const Call* restrict calls,
                      global const float* restrict x, global float* restrict out,
                      local Streams* input, int input_room, int streams, int first, int last,
                      int given) {
  local Streams* parts = input + PACKS * input_room;
  Call call = calls[first];
  for (uint at = get_local_id(0); at < call.cols * call.items; at += get_local_size(0)) {
#pragma unroll 1
    for (int pack = 0; pack < PACKS; ++pack) {
      const int first_stream = (get_group_id(0) * PACKS + pack) * STREAMS;
      StreamValues values;
#pragma unroll
      for (int s = 0; s < STREAMS; ++s) {
        values.each[s] =
            first_stream + s < streams ? x[(first_stream + s) * given + at % given] : 0;
      }
      put_input(&call, input + pack * input_room, at, values);
    }
  }

  for (int index = first; index <= last; ++index) {
    const Call next = calls[min(index + 1, last)];
    barrier(CLK_LOCAL_MEM_FENCE);
#define MULTIPLY(number)         \
  if (HAS_FORMAT(&call, number)) \
    multiply_##number(&call, weights + call.weights_at, input, input_room, parts);
    EACH_FORMAT(MULTIPLY)
    barrier(CLK_LOCAL_MEM_FENCE);
    const int length = index < last ? call.passed : call.rows * call.items;
    for (int at = get_local_id(0); at < length; at += get_local_size(0)) {
#pragma unroll 1
      for (int pack = 0; pack < PACKS; ++pack) {
        const StreamValues values = {output_at(&call, parts, pack, at)};
        if (index < last) {
          put_input(&next, input + pack * input_room, at, values);
          continue;
        }
        const int first_stream = (get_group_id(0) * PACKS + pack) * STREAMS;
#pragma unroll
        for (int s = 0; s < STREAMS; ++s) {
          if (first_stream + s < streams) out[(first_stream + s) * length + at] = values.each[s];
        }
      }
    }
    call = next;
  }
}
