// Calls of a network in one launch, whose work-groups share each call. Built last.
//
// No barrier joins the groups. Each output is stored with its call's tag in one 8-byte word, and a
// group polls the words that it needs. That works only while all groups run at once, so a work-item
// has `patience` polls in all. A group that runs out goes on without waiting, and tells the host.

#define POLLED_TOGETHER 4
// A team of a call's `slices` work-items has one quad in each pass.
#define TEAM(call) ((int)get_local_id(0) >> (31 - clz((call)->slices)))
#define TEAMS(call) (GROUP >> (31 - clz((call)->slices)))

INLINE ulong tagged(uint tag, float value) { return (ulong)tag << 32 | as_uint(value); }

INLINE void poll_input(local float* input, int wanted, global volatile ulong* words, int given,
                       uint tag, int* patience, local volatile int* gave_up) {
  for (int first = get_local_id(0); first < wanted; first += POLLED_TOGETHER * GROUP) {
    ulong seen[POLLED_TOGETHER];
    bool arrived;
    do {
#pragma unroll
      for (int p = 0; p < POLLED_TOGETHER; ++p) {
        const uint at = first + p * GROUP;
        seen[p] = at >= wanted ? tagged(tag, 0) : words[given == wanted ? at : at % given];
      }
      arrived = true;
#pragma unroll
      for (int p = 0; p < POLLED_TOGETHER; ++p) arrived &= (uint)(seen[p] >> 32) == tag;
    } while (!arrived && --*patience > 0 && !*gave_up);
    if (!arrived) *gave_up = 1;
#pragma unroll
    for (int p = 0; p < POLLED_TOGETHER; ++p) {
      if (first + p * GROUP < wanted) input[first + p * GROUP] = as_float((uint)seen[p]);
    }
  }
}

#ifdef ROUNDS
#define IS_ROUNDED(call) ((call)->is_quantised)

INLINE float found_scale(const Call* call, local const uint* ranges, int item) {
  return FINDS_RANGES && call->ranges_at != 0 ? input_scale(ranges[item]) : 1;
}
#else
#define IS_ROUNDED(call) false
#endif

// Makes a quantised call's bytes from its floats, and leaves each item's range in `ranges`.
INLINE void round_input(const Call* call, bool is_due, local float* input, local uint* ranges) {
#ifdef ROUNDS
  const int items = is_due && call->is_quantised ? call->items : 0;
#if FINDS_RANGES
  if (get_local_id(0) < items) ranges[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  const int scanners = min(GROUP, 64);  // More would only queue for the atomic.
  for (int item = 0; item < items && get_local_id(0) < scanners; ++item) {
    uint most = 0;
    for (int col = get_local_id(0); col < call->cols; col += scanners) {
      most = max(most, magnitude_bits(input[item * call->cols + col]));
    }
    atomic_max(ranges + item, most);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  const int steps = (call->cols + 3) / 4;
  for (int at = get_local_id(0); at < steps * items; at += GROUP) {
    const int item = at < steps ? 0 : at / steps;
    const int col = 4 * (at - item * steps);
    const float4 four = vload4(0, input + item * call->cols + col) * call->reciprocal;
    ((local uint*)input)[BYTES_AT + at] =
        rounded_step(four * reciprocal_of(found_scale(call, ranges, item)), call->cols - col);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

// A task is a quad of one item.
INLINE Share share_of(global const Turn* turn, const Call* call, global const float* weights,
                      int task) {
  const int quads = (call->rows + 3) / 4;
  const int item = task < quads ? 0 : task / quads;
  const int quad = task - item * quads;
  Share share = {weights, 0, quad * turn->steps, 1, turn->steps, call->slices};
  share.input_at = (IS_ROUNDED(call) ? BYTES_AT : 0) + item * turn->steps;
  if (call->index_at == 0) return share;
  const int block_quads = turn->block_quads;
  global const int* index = (global const int*)weights + call->index_at;
  const int first_block = index[quad / block_quads];
  share.columns = index + (quads - 1) / block_quads + 2 + first_block;
  share.first = block_quads * first_block + quad % block_quads;
  share.stride = block_quads;
  share.steps = index[quad / block_quads + 1] - first_block;
  return share;
}

// The first work-items of a pass also finish a row each.
typedef struct {
  int item;
  int place;  // in the call's output; -1 without a row
  uint bias;
  float2 terms;
} Row;

INLINE Row row_of(const Call* call, global const float* weights, int first_task, int end) {
  const int quads = (call->rows + 3) / 4;
  const int task = first_task + get_local_id(0) / 4;
  Row row = {task < quads ? 0 : task / quads, -1};
  const int at = 4 * (first_task - row.item * quads) + get_local_id(0);
  if (task >= end || at >= call->rows) return row;
  row.place = row.item * call->rows + at;
  row.bias = as_uint(weights[call->bias_at + at]);
  if (IS_ROUNDED(call)) row.terms = *row_terms_at(weights + call->bias_at, call->rows, at);
  return row;
}

// Parts of sums are kept as their bits.
INLINE uint4 plus(const Call* call, uint4 a, uint4 b) {
  return IS_ROUNDED(call) ? a + b : as_uint4(as_float4(a) + as_float4(b));
}

INLINE uint total_of(const Call* call, uint4 parts) {
  parts = plus(call, parts, parts.zwxy);
  return plus(call, parts, parts.yxwz).x;
}

// The output of this work-item's row, from all work-items' sums. A row's parts lie side by side,
// and four more places after them keep the rows on different banks.
INLINE float output_of(const Call* call, const Row* row, uint4 sums, local uint4* parts,
                       local const uint* ranges) {
  const int me = get_local_id(0);
  const int fours = call->slices / 4, stride = fours == 1 ? 1 : fours + 1;
  local uint* own = (local uint*)(parts + 4 * TEAM(call) * stride) + (me & (call->slices - 1));
  own[0] = sums.x;
  own[4 * stride] = sums.y;
  own[8 * stride] = sums.z;
  own[12 * stride] = sums.w;
  barrier(CLK_LOCAL_MEM_FENCE);
  // Four work-items bring many parts down to those places. A loop's barrier compiles everywhere.
#pragma unroll 1
  for (bool is_long = fours > 4; is_long; is_long = false) {
    local uint4* many = parts + me / 4 * stride;
    if (me / 16 < TEAMS(call)) {
      uint4 some = 0;
      for (int at = me % 4; at < fours; at += 8)
        some = plus(call, some, plus(call, many[at], many[at + 4]));
      ((local uint*)(many + fours))[me % 4] = total_of(call, some);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row->place < 0) return 0;
  parts += me * stride + (fours > 4 ? fours : 0);
  uint4 few = parts[0];
  if (fours == 2 || fours == 4) few = plus(call, few, parts[1]);
  if (fours == 4) few = plus(call, few, plus(call, parts[2], parts[3]));
  const uint sum = total_of(call, few);
  float value = as_float(sum) + as_float(row->bias);
#ifdef ROUNDS
  const float factor = row->terms.x * found_scale(call, ranges, row->item);
  if (call->is_quantised) value = as_int(sum + row->bias) * factor + row->terms.y;
#endif
  return respond(value, call->curve, call->low, call->high);
}

INLINE void hand_over(const Call* call, const Row* row, float value, local float* input) {
#pragma unroll 1
  for (uint at = row->place; at < call->passed; at += call->rows * call->items) input[at] = value;
}

#define FETCH(number) \
  if (HAS_FORMAT(&call, number)) fetch_##number(&held, &share, step);
#define ADD_HELD(number) \
  if (HAS_FORMAT(&call, number)) sums = add_held_##number(sums, &held, input);

// Runs the calls from `first` to `last`, with `groups` work-groups for each stream. Unless `given`
// is 0, `x` has so many floats for each stream, which are fitted as in the host's take_upload.
// `out` gets `taken` floats of the last call's output, repeated or cut.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void run_turns(
    global const float* restrict weights, global const Turn* restrict turns,
    global volatile ulong* words, global float* failed, int groups, int ring_words, int patience,
    uint tag, int first, int last, global const float* restrict x, int given,
    global float* restrict out, int taken) {
  local float input[BYTES_AT + MOST_FLOATS / 4 + MOST_ITEMS];
  local uint4 parts[GROUP + GROUP / 2];
  local uint ranges[MOST_ITEMS];
  local volatile int gave_up;
  const int me = get_local_id(0);
  const int stream = get_group_id(0) / groups;
  const int group = get_group_id(0) % groups;
  words += (size_t)stream * ring_words;
  if (me == 0) input[ZERO_AT] = gave_up = 0;

  const int entering = given != 0 ? turns[first].given : 0;
  for (int at = group * GROUP + me; at < entering; at += groups * GROUP) {
    float sum = x[stream * given + at % given];
    for (int more = at + entering; more < given; more += entering) sum += x[stream * given + more];
    words[turns[first].from_at + at] = tagged(tag + first, sum);
  }

  for (int index = first; index <= last;) {
    global const Turn* turn = turns + index;
    const Call call = turn->call;
    const int repeats = min(turn->repeats, last - index);
    const int own_first = group * turn->quads_each;
    const int own_end = min(own_first + turn->quads_each, (call.rows + 3) / 4 * call.items);
    for (int pass = own_first; pass < own_end; pass += TEAMS(&call)) {
      const int end = min(own_end, pass + TEAMS(&call));
      const int task = pass + TEAM(&call);
      const Share share = share_of(turn, &call, weights + call.weights_at, min(task, end - 1));
      int step = me & (call.slices - 1);
      Held held;
      if (task < end) {
        EACH_FORMAT(FETCH)
      }
      const Row row = row_of(&call, weights + call.weights_at, pass, end);

      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
      if (pass == own_first && (index == first || !turn->takes_local)) {
        poll_input(input, call.cols * call.items, words + turn->from_at, turn->given, tag + index,
                   &patience, &gave_up);
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      round_input(&call, pass == own_first, input, ranges);
      uint4 sums = 0;
#pragma unroll 1
      while (task < end) {
        EACH_FORMAT(ADD_HELD)
        step += AHEAD * share.depth;
        if (step >= share.steps) break;
        EACH_FORMAT(FETCH)
      }
      float value = output_of(&call, &row, sums, parts, ranges);

      // A recurrent layer's weights stay in registers from one step to the next.
#pragma unroll 1
      for (int repeat = 0; repeat < repeats; ++repeat) {
        hand_over(&call, &row, value, input);
        barrier(CLK_LOCAL_MEM_FENCE);
        round_input(&call, true, input, ranges);
        sums = 0;
        if (task < end) {
          EACH_FORMAT(ADD_HELD)
        }
        value = output_of(&call, &row, sums, parts, ranges);
      }

      if (turn->gives_local && index != last) {
        hand_over(&call, &row, value, input);
      } else if (row.place >= 0) {
        if (turn->to_at >= 0 && row.place < call.passed)
          words[turn->to_at + row.place] = tagged(tag + index + 1, value);
        for (int at = row.place; index == last && at < taken; at += call.rows * call.items) {
          out[(size_t)stream * taken + at] = value;
        }
      }
    }
    index += 1 + repeats;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (me == 0 && gave_up) *failed = 1;
}
