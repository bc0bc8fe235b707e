// A work-group takes PACKS packs of STREAMS streams through the calls of a network, and keeps what
// passes between them in local memory: as bytes for a quantised layer, and otherwise as floats.
// Built last. A quantised layer without a stated range takes its input twice.

#if FINDS_RANGES
INLINE void clear_ranges(const Call* call, local Streams* input, int input_room) {
  const int count = call->ranges_at != 0 ? PACKS * call->items : 0;
  for (int i = get_local_id(0); i < count; i += get_local_size(0)) {
    input[i % PACKS * input_room + call->ranges_at + i / PACKS] = 0;
  }
}

INLINE void widen_range(const Call* call, local Streams* input, int at, Streams all) {
  const StreamValues values = {all};
  local uint* ranges = (local uint*)(input + call->ranges_at + at / call->cols);
  for (int s = 0; s < STREAMS; ++s) atomic_max(ranges + s, magnitude_bits(values.each[s]));
}
#endif

// What a pack's inputs for one item are divided by, beyond a stated range.
INLINE Streams found_scales(const Call* call, local const Streams* input, uint item) {
  StreamValues scales = {(Streams)1};
#if FINDS_RANGES
  local const uint* ranges = (local const uint*)(input + call->ranges_at + item);
  for (int s = 0; s < STREAMS && call->ranges_at != 0; ++s) scales.each[s] = input_scale(ranges[s]);
#endif
  return scales.all;
}

// Element `at` of the first call's input, where `x` has `given` floats for each stream. The
// pieces of a longer upload, which start every `piece` floats, are added as in take_upload.
INLINE Streams given_at(global const float* x, uint given, uint piece, int streams, int pack,
                        uint at) {
  const int first_stream = (get_group_id(0) * PACKS + pack) * STREAMS;
  StreamValues values;
#pragma unroll
  for (int s = 0; s < STREAMS; ++s) {
    values.each[s] = first_stream + s < streams ? x[(first_stream + s) * given + at % given] : 0;
  }
  for (at += piece; at < given; at += piece) {
#pragma unroll
    for (int s = 0; s < STREAMS; ++s) {
      if (first_stream + s < streams) values.each[s] += x[(first_stream + s) * given + at];
    }
  }
  return values.all;
}

// Element `at` of the call's output, which repeats without end. `input` is that of the pack.
INLINE Streams output_at(const Call* call, global const float* weights, local const Streams* input,
                         local const Streams* parts, int pack, uint at) {
  const uint quads = (call->rows + 3) / 4;
  const uint all_quads = quads * call->items;
  const uint row = at < call->rows ? at : at % call->rows;
  const uint item = call->items == 1 ? 0 : at / call->rows % call->items;
  parts += (4 * pack * call->slices + row % 4) * all_quads + item * quads + row / 4;
  global const float2* terms =
      row_terms_at(weights + call->weights_at + call->bias_at, call->rows, row);
  const Streams scales = found_scales(call, input, item);
  Streams sum = 0;
#define TOTAL(number) \
  if (HAS_FORMAT(call, number)) sum = total_##number(parts, call->slices, all_quads, terms, scales);
  EACH_FORMAT(TOTAL)
  return respond(sum, call->curve, call->low, call->high);
}

// Stores element `at` of a pack's input as the call reads it.
INLINE void put_input(const Call* call, local Streams* input, int at, Streams all) {
  const StreamValues values = {all};
#ifdef ROUNDS
  if (call->is_quantised) {
    // Each item of a stream's own batch starts on a word.
    const uint col = call->items == 1 ? at : at + at / call->cols * (-call->cols & 3);
    const StreamValues scales = {found_scales(call, input, at / call->cols)};
#pragma unroll
    for (int s = 0; s < STREAMS; ++s) {
      const float scaled = values.each[s] * call->reciprocal * reciprocal_of(scales.each[s]);
      ((local uchar*)input)[byte_at(col, s, STREAMS)] = rounded(scaled);
    }
    return;
  }
#endif
  input[at] = values.all;
}

// Runs the calls from `first` to `last`. `x` has `given` floats for each stream, which are repeated
// or cut to fit, and `out` gets `taken` floats of the last call's output in the same way.
kernel void run_calls(global const float* restrict weights, global const Call* restrict calls,
                      global const float* restrict x, global float* restrict out,
                      local Streams* input, int input_room, int streams, int first, int last,
                      int given, int taken) {
  local Streams* parts = input + PACKS * input_room;
  Call call = calls[first];
  const uint piece = first == 0 ? call.cols * call.items : given;
#if FINDS_RANGES
  clear_ranges(&call, input, input_room);
  barrier(CLK_LOCAL_MEM_FENCE);
  const int first_floats = call.ranges_at != 0 ? PACKS * call.cols * call.items : 0;
  for (int i = get_local_id(0); i < first_floats; i += get_local_size(0)) {
    widen_range(&call, input + i % PACKS * input_room, i / PACKS,
                given_at(x, given, piece, streams, i % PACKS, i / PACKS));
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  for (uint at = get_local_id(0); at < call.cols * call.items; at += get_local_size(0)) {
#pragma unroll 1
    for (int pack = 0; pack < PACKS; ++pack) {
      put_input(&call, input + pack * input_room, at, given_at(x, given, piece, streams, pack, at));
    }
  }

  for (int index = first; index <= last; ++index) {
    const Call next = calls[min(index + 1, last)];
    barrier(CLK_LOCAL_MEM_FENCE);
#define MULTIPLY(number)         \
  if (HAS_FORMAT(&call, number)) \
    multiply_##number(&call, weights + call.weights_at, input, input_room, parts);
    EACH_FORMAT(MULTIPLY)
#if FINDS_RANGES
    if (index < last) clear_ranges(&next, input, input_room);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int next_floats = index < last && next.ranges_at != 0 ? PACKS * call.passed : 0;
    for (int i = get_local_id(0); i < next_floats; i += get_local_size(0)) {
      local Streams* own = input + i % PACKS * input_room;
      widen_range(&next, own, i / PACKS,
                  output_at(&call, weights, own, parts, i % PACKS, i / PACKS));
    }
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    const int length = index < last ? call.passed : taken;
    for (int at = get_local_id(0); at < length; at += get_local_size(0)) {
#pragma unroll 1
      for (int pack = 0; pack < PACKS; ++pack) {
        const StreamValues values = {
            output_at(&call, weights, input + pack * input_room, parts, pack, at)};
        if (index < last) {
          put_input(&next, input + pack * input_room, at, values.all);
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
