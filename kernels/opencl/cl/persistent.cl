// A kernel that stays on the device and serves calls through shared memory. Built after matvec.cl.
//
// Each float travels with its call's tag in one 8-byte word, so no flag or fence is needed. Only
// the first work-group polls the host; it passes the input on through device memory.
//
// Every spin is bounded by `patience`, and the number of calls by `most_calls`. So the kernel
// leaves by itself when the host goes quiet, is interrupted or dies.

INLINE uint tag_of(ulong word) { return (uint)(word >> 32); }
INLINE ulong tagged(uint tag, float value) { return (ulong)tag << 32 | as_uint(value); }

#define SERVE_PARAMETERS(alone)                                                               \
  global const float *alone weights, global const int *alone index,                           \
      global volatile ulong2 *requests, global volatile ulong2 *relay,                        \
      global volatile ulong *answers, local float *x, local float4 *sums, int rows, int cols, \
      int stride, int batch, int lanes, uint most_calls, uint patience, uint tag, uint quit_tag
#define SERVE_ARGUMENTS                                                                            \
  weights, index, requests, relay, answers, x, sums, rows, cols, stride, batch, lanes, most_calls, \
      patience, tag, quit_tag

INLINE int input_pairs(int cols, int batch) { return (cols * batch + 1) / 2; }

// Waits for this work-item's words of a call, and sets `leaving` where they do not come. Each poll
// is a round trip over the bus and an item's polls do not overlap, so one load fetches two words.
INLINE void receive_input(SERVE_PARAMETERS(), local volatile int* leaving) {
  const bool is_leader = get_group_id(0) == 0;
  global volatile ulong2* source = is_leader ? requests : relay;
  // The others poll nearer memory, and must outlast the leader.
  ulong polls = is_leader ? patience : 16 * (ulong)patience;
  for (int j = get_local_id(0); j < input_pairs(cols, batch) && !*leaving; j += get_local_size(0)) {
    ulong2 pair;
    bool arrived;
    do {
      pair = source[j];
      arrived = tag_of(pair.x) == tag && tag_of(pair.y) == tag;
    } while (!arrived && tag_of(pair.x) != quit_tag && --polls != 0);
    if (!arrived) {
      *leaving = 1;
      break;
    }
    if (is_leader && get_num_groups(0) > 1) relay[j] = pair;
    x[2 * j] = as_float((uint)pair.x);
    x[2 * j + 1] = as_float((uint)pair.y);
  }
}

// One tile of rows of one stream, split over the group as in matvec.cl.
INLINE void answer_tile(SERVE_PARAMETERS(), const enum Layout layout, int tile, int stream) {
  const int item = get_local_id(0);
  const int items = get_local_size(0);
  const int first_row = tile * 4 * lanes;
  const Walk walk = start_walk(weights, index, rows, cols, stride, lanes, tile, layout);
  local const float* input = x + stream * cols;

  float4 sum = 0;
#pragma unroll 4
  for (int step = over_lanes(item, lanes); step < walk.steps; step += over_lanes(items, lanes)) {
    sum += weights_at(walk, step, layout) * input[column_at(walk, step, layout)];
  }
  sums[item] = sum;
  add_up_columns(sums, lanes, 1);
  for (int row = item; row < 4 * lanes && first_row + row < rows; row += items) {
    answers[(size_t)stream * rows + first_row + row] = tagged(tag, ((local float*)sums)[row]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void serve(SERVE_PARAMETERS(), const enum Layout layout, local volatile int* leaving) {
  const int item = get_local_id(0);
  if (item == 0) *leaving = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint call = 0; call < most_calls; ++call, ++tag) {
    receive_input(SERVE_ARGUMENTS, leaving);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (*leaving) break;
    for (int tile = get_group_id(0); tile * 4 * lanes < rows; tile += get_num_groups(0)) {
      for (int stream = 0; stream < batch; ++stream)
        answer_tile(SERVE_ARGUMENTS, layout, tile, stream);
    }
  }
  if (get_group_id(0) != 0) return;
  for (int j = item; j < input_pairs(cols, batch); j += get_local_size(0)) {
    relay[j] = (ulong2)tagged(quit_tag, 0);
  }
  // The word after the outputs tells the host that this launch is over.
  if (item == 0) answers[(size_t)rows * batch] = tagged(quit_tag, 0);
}

#define SERVE_KERNEL(layout)                               \
  kernel void serve_##layout(SERVE_PARAMETERS(restrict)) { \
    local volatile int leaving;                            \
    serve(SERVE_ARGUMENTS, layout, &leaving);              \
  }

SERVE_KERNEL(aligned_columns)
SERVE_KERNEL(unaligned_columns)
SERVE_KERNEL(sparse_blocks)
