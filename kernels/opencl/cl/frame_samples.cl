// All 160 samples of a frame in one launch. Built after stream.cl, with STREAMS (of a work-group)
// and ITEM_STREAMS (of a work-item) defined, both multiples of 4.
//
// A work-group owns its streams and keeps their states in local memory, so no group waits for
// another. In the products, a work-item holds four rows for each of its streams, so one load of
// weights and one of states feed 16 multiply-adds. frame/device_network.cpp lays the weights out
// in the order in which they are read here.

#define TILES (STREAMS / ITEM_STREAMS)
#define QUADS (UNITS_A / 4)
#define ITEMS (QUADS * TILES)
// gru_a's state is a float4 of streams for each unit, unit 4q + r standing at r * QUADS + q. Two
// spare places put the next four streams on other banks.
#define STATE_PITCH (UNITS_A + 2)
// The levels are summed in 16 chunks of 16.
#define CHUNKS 16
#define CHUNK_PITCH (CHUNKS + 1)

#define EACH(name, count) _Pragma("unroll") for (int name = 0; name < (count); ++name)
#define SHARED_OUT(name, count) for (int name = get_local_id(0); name < (count); name += ITEMS)

typedef struct {
  float4 tables[3][LEVELS][3 * QUADS];
  float4 gru_a_bias[3 * QUADS];
  float4 gru_a_diagonal[3 * QUADS];
  float4 gru_b_input[UNITS_A / 8][QUADS];
  float4 gru_b_recurrent[1 + UNITS_B][UNITS_B];  // the bias, then the columns; z, r, candidate, 0
  float4 dual_fc[2 + UNITS_B][LEVELS / 2];       // the columns, the bias, the factors
  float level_values[LEVELS];
} Network;

// gru_a's sparse matrix, in bands of 32 rows. A step holds four blocks of each half of a band.
typedef struct {
  global const int* band_starts;
  global const float4* weights;
  global const ushort4* offsets;  // of the blocks' columns in the state, in bytes
} Sparse;

typedef struct {
  float4 state_a[STREAMS / 4][STATE_PITCH];
  float4 scratch[STREAMS * LEVELS / 4];  // gru_b's partial inputs, and later the probabilities
  float4 state_b[2][UNITS_B][STREAMS / 4];
  int4 levels[STREAMS];               // of the last sample, the prediction and the last excitation
  float history[LPC_ORDER][STREAMS];  // a ring
  float lpc[LPC_ORDER][STREAMS];
  float chunk_sums[STREAMS][CHUNK_PITCH];
  float chunk_shares[STREAMS][CHUNK_PITCH];
  float sharpening[STREAMS];
  float prediction[STREAMS];
  uint seed[STREAMS];
} Group;

// Eight neighbouring work-items read 128 bytes of one stream, and the next eight another stream's.
INLINE int quad_of(int i) { return i % 8 + i / (8 * TILES) * 8; }
INLINE int first_stream_of(int i) { return i / 8 % TILES * ITEM_STREAMS; }

// `state` points at the first four streams of an input, and the next four are `pitch` further.
INLINE void add_column(float4* sum, float4 weights, local const float4* state, const int pitch) {
  EACH(v, ITEM_STREAMS / 4) {
    const float4 h = state[v * pitch];
    sum[4 * v] = fma(weights, (float4)h.x, sum[4 * v]);
    sum[4 * v + 1] = fma(weights, (float4)h.y, sum[4 * v + 1]);
    sum[4 * v + 2] = fma(weights, (float4)h.z, sum[4 * v + 2]);
    sum[4 * v + 3] = fma(weights, (float4)h.w, sum[4 * v + 3]);
  }
}

INLINE void transpose(float4* to, int to_pitch, float4 a, float4 b, float4 c, float4 d) {
  to[0] = (float4)(a.x, b.x, c.x, d.x);
  to[to_pitch] = (float4)(a.y, b.y, c.y, d.y);
  to[2 * to_pitch] = (float4)(a.z, b.z, c.z, d.z);
  to[3 * to_pitch] = (float4)(a.w, b.w, c.w, d.w);
}

// This work-item's four units of gru_a, for four streams.
INLINE void own_units(float4* units, local const float4* state) {
  transpose(units, 1, state[0], state[QUADS], state[2 * QUADS], state[3 * QUADS]);
}

INLINE void recurrent_term(float4* sum, global const Network* network, Sparse sparse,
                           local const float4* state, int quad, int gate) {
  const int row = gate * QUADS + quad;
  const float4 bias = network->gru_a_bias[row];
  const float4 diagonal = network->gru_a_diagonal[row];
  EACH(v, ITEM_STREAMS / 4) own_units(sum + 4 * v, state + v * STATE_PITCH + quad);
  EACH(t, ITEM_STREAMS) sum[t] = fma(diagonal, sum[t], bias);

  const int begin = sparse.band_starts[row / 8];
  global const float4* weights = sparse.weights + 32 * begin + quad % 8;
  global const ushort4* offsets = sparse.offsets + 2 * begin + quad % 8 / 4;
  local const char* bytes = (local const char*)state;
#if PREFETCH
  ushort4 next_at = *offsets;
  float4 next[4];
  EACH(k, 4) next[k] = weights[8 * k];
#endif
#pragma unroll UNROLL
  for (int steps = sparse.band_starts[row / 8 + 1] - begin; steps > 0; --steps) {
    float4 w[4];
#if PREFETCH
    const ushort4 at = next_at;
    next_at = offsets[2];
    EACH(k, 4) {
      w[k] = next[k];
      next[k] = weights[32 + 8 * k];
    }
#else
    const ushort4 at = *offsets;
    EACH(k, 4) w[k] = weights[8 * k];
#endif
    add_column(sum, w[0], (local const float4*)(bytes + at.x), STATE_PITCH);
    add_column(sum, w[1], (local const float4*)(bytes + at.y), STATE_PITCH);
    add_column(sum, w[2], (local const float4*)(bytes + at.z), STATE_PITCH);
    add_column(sum, w[3], (local const float4*)(bytes + at.w), STATE_PITCH);
    weights += 32;
    offsets += 2;
  }
}

INLINE float4 input_term(global const Network* network, global const Stream* stream, int4 levels,
                         int row) {
  return (network->tables[0][levels.x][row] + network->tables[1][levels.y][row]) +
         (network->tables[2][levels.z][row] + ((global const float4*)stream->inputs)[row]);
}

// The gates go one after the other, so that only two values a unit are alive at a time.
INLINE void step_gru_a(local Group* group, global const Network* network, Sparse sparse,
                       global const Stream* streams) {
  const int quad = quad_of(get_local_id(0));
  const int first = first_stream_of(get_local_id(0));
  local float4* state = group->state_a[first / 4];
#define INPUT(gate, t) \
  input_term(network, streams + first + t, group->levels[first + t], gate * QUADS + quad)
  float4 sum[ITEM_STREAMS];
  float4 value[ITEM_STREAMS];
  recurrent_term(sum, network, sparse, state, quad, 1);
  EACH(t, ITEM_STREAMS) value[t] = SIGMOID(INPUT(1, t) + sum[t]);
  recurrent_term(sum, network, sparse, state, quad, 2);
  EACH(t, ITEM_STREAMS) value[t] = TANH(fma(value[t], sum[t], INPUT(2, t)));
  recurrent_term(sum, network, sparse, state, quad, 0);
  EACH(t, ITEM_STREAMS) sum[t] = SIGMOID(INPUT(0, t) + sum[t]);
#undef INPUT
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH(v, ITEM_STREAMS / 4) {
    local float4* own = state + v * STATE_PITCH + quad;
    float4 z[4];
    float4 candidate[4];
    transpose(z, 1, sum[4 * v], sum[4 * v + 1], sum[4 * v + 2], sum[4 * v + 3]);
    transpose(candidate, 1, value[4 * v], value[4 * v + 1], value[4 * v + 2], value[4 * v + 3]);
    EACH(r, 4) own[r * QUADS] = fma(z[r], own[r * QUADS] - candidate[r], candidate[r]);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// 48 rows are too few for a group, so the columns are split eight ways. Scratch has room for four
// partial sums: the second half of the parts adds to the first's.
INLINE void gru_b_input(local Group* group, global const Network* network) {
  const int quad = quad_of(get_local_id(0));
  const int first = first_stream_of(get_local_id(0));
  const int part = quad / 12;
  float4 sum[ITEM_STREAMS];
  EACH(t, ITEM_STREAMS) sum[t] = 0;
#pragma unroll 8
  for (int k = 0; k < UNITS_A / 8; ++k) {
    add_column(sum, network->gru_b_input[k][quad], &group->state_a[first / 4][8 * k + part],
               STATE_PITCH);
  }
  local float4* partial = group->scratch + (part % 4 * STREAMS + first) * 12 + quad % 12;
  if (part < 4) EACH(t, ITEM_STREAMS) partial[12 * t] = sum[t];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (part >= 4) EACH(t, ITEM_STREAMS) partial[12 * t] += sum[t];
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void step_gru_b(local Group* group, global const Network* network,
                       global const Stream* streams, int sample) {
  local const float* before = (local const float*)group->state_b[sample % 2];
  local float* after = (local float*)group->state_b[1 - sample % 2];
  SHARED_OUT(i, STREAMS * UNITS_B) {
    const int s = i / UNITS_B;
    const int unit = i % UNITS_B;
    float input[3];
    EACH(gate, 3) {
      const int row = gate * UNITS_B + unit;
      input[gate] = streams[s].inputs[3 * UNITS_A + row];
      EACH(part, 4)
      input[gate] += ((local const float*)group->scratch)[(part * STREAMS + s) * 48 + row];
    }
    float4 recurrent = network->gru_b_recurrent[0][unit];
#pragma unroll 8
    for (int k = 0; k < UNITS_B; ++k) {
      recurrent =
          fma(network->gru_b_recurrent[1 + k][unit], (float4)before[k * STREAMS + s], recurrent);
    }
    const float z = SIGMOID(input[0] + recurrent.x);
    const float r = SIGMOID(input[1] + recurrent.y);
    const float candidate = TANH(fma(r, recurrent.z, input[2]));
    after[unit * STREAMS + s] = fma(z, before[unit * STREAMS + s] - candidate, candidate);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// A float4 is both channels of two levels. tanh bounds the logits, so they need no shift before
// the exponential.
INLINE void dual_fc_exponentials(local Group* group, global const Network* network, int sample) {
  SHARED_OUT(i, LEVELS / 2 * TILES) {
    const int pair = quad_of(i);
    const int first = first_stream_of(i);
    float4 sum[ITEM_STREAMS];
    EACH(t, ITEM_STREAMS) sum[t] = network->dual_fc[UNITS_B][pair];
#pragma unroll 8
    for (int k = 0; k < UNITS_B; ++k) {
      add_column(sum, network->dual_fc[k][pair], &group->state_b[1 - sample % 2][k][first / 4], 1);
    }
    const float4 factors = network->dual_fc[UNITS_B + 1][pair];
    EACH(t, ITEM_STREAMS) {
      const float4 channels = TANH(sum[t]);
      const float2 logits = fma(factors.even, channels.even, factors.odd * channels.odd);
      ((local float2*)group->scratch)[(first + t) * (LEVELS / 2) + pair] =
          native_exp2(logits * group->sharpening[first + t]);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE float sum_of(float4 v) { return (v.x + v.y) + (v.z + v.w); }

// Leaves the probabilities, less the floor, in scratch, and their sums in `chunk_shares`. Chunks
// start at different quarters of themselves, to stay on different banks.
INLINE void floor_probabilities(local Group* group) {
  SHARED_OUT(i, STREAMS * CHUNKS) {
    float4 sum = 0;
    EACH(k, 4) sum += group->scratch[4 * i + (k + i / 2) % 4];
    group->chunk_sums[i / CHUNKS][i % CHUNKS] = sum_of(sum);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  SHARED_OUT(i, STREAMS * CHUNKS) {
    float total = 0;
    EACH(chunk, CHUNKS) total += group->chunk_sums[i / CHUNKS][chunk];
    const float scale = native_recip(total);
    float4 sum = 0;
    EACH(k, 4) {
      local float4* four = &group->scratch[4 * i + (k + i / 2) % 4];
      sum += * four = fmax(fma(*four, (float4)scale, (float4)-0.002f), 0.0f);
    }
    group->chunk_shares[i / CHUNKS][i % CHUNKS] = sum_of(sum);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// The last of 16 shares that is not empty and starts at or below `*target`, which becomes the
// distance from that start.
INLINE int pick_share(local const float* shares, float* target) {
  int picked = 0;
  float start = 0;
  float picked_start = 0;
  EACH(k, 16) {
    if (shares[k] > 0 && start <= *target) {
      picked = k;
      picked_start = start;
    }
    start += shares[k];
  }
  *target -= picked_start;
  return picked;
}

INLINE float sample_random(uint seed, int sample) {
  uint h = seed + 0x9E3779B9u * (uint)(sample + 1);
  h = (h ^ (h >> 16)) * 0x85EBCA6Bu;
  h = (h ^ (h >> 13)) * 0xC2B2AE35u;
  return (float)((h ^ (h >> 16)) >> 8) * 0x1p-24f;
}

INLINE int mu_law_level(float value) {
  const float level = 128.0f + copysign(16.0f * log2(fma(255.0f, fabs(value), 1.0f)), value);
  return (int)clamp(level + 0.5f, 0.0f, 255.0f);
}

// The sample `back` + 1 steps before this one.
INLINE local float* past_sample(local Group* group, int s, int sample, int back) {
  return &group->history[(back - sample) & (LPC_ORDER - 1)][s];
}

INLINE void predict(local Group* group, int s, int sample, int excitation) {
  float prediction = 0;
  EACH(k, LPC_ORDER)
  prediction = fma(-group->lpc[k][s], *past_sample(group, s, sample, k), prediction);
  group->prediction[s] = prediction;
  group->levels[s] = (int4)(mu_law_level(*past_sample(group, s, sample, 0)),
                            mu_law_level(prediction), excitation, 0);
}

// One work-item does this for each stream. `trace` may be null.
INLINE float draw_sample(local Group* group, global const Network* network, int s, int sample,
                         global SampleTrace* trace) {
  local const float* probabilities = (local const float*)group->scratch + s * LEVELS;
  float total = 0;
  EACH(chunk, CHUNKS) total += group->chunk_shares[s][chunk];
  float target = total * sample_random(group->seed[s], sample);
  const int chunk_start = 16 * pick_share(group->chunk_shares[s], &target);
  const int excitation = chunk_start + pick_share(probabilities + chunk_start, &target);
  if (trace) {
    trace->signal_level = group->levels[s].x;
    trace->prediction_level = group->levels[s].y;
    trace->excitation = excitation;
#pragma unroll 1
    for (int level = 0; level < LEVELS; ++level)
      trace->probabilities[level] = probabilities[level] / total;
  }
  const float value = group->prediction[s] + network->level_values[excitation];
  *past_sample(group, s, sample + 1, 0) = value;
  predict(group, s, sample + 1, excitation);
  return value;
}

INLINE local float* unit_a(local Group* group, int s, int unit) {
  return (local float*)&group->state_a[s / 4][unit % 4 * QUADS + unit / 4] + s % 4;
}

// After an even number of samples, gru_b's state is back in its first copy.
INLINE local float* unit_b(local Group* group, int s, int unit) {
  return (local float*)group->state_b[0][unit] + s;
}

// `streams` is padded to whole groups; the spare ones repeat the last input and give no samples.
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void frame_samples(
    global const Network* restrict network, global const int* restrict band_starts,
    global const float4* restrict sparse_weights, global const ushort4* restrict sparse_offsets,
    global const FrameInput* restrict inputs, global Stream* restrict streams,
    global float* restrict samples, int count, global FrameTrace* restrict traces, int traced) {
  local Group group;
  const Sparse sparse = {band_starts, sparse_weights, sparse_offsets};
  const int item = get_local_id(0);
  const int first_stream = get_group_id(0) * STREAMS;
  streams += first_stream;

  SHARED_OUT(i, STREAMS * UNITS_A) {
    const int s = i / UNITS_A;
    const int j = i % UNITS_A;
    *unit_a(&group, s, j) = streams[s].state_a[j];
    if (j >= 16) continue;
    *unit_b(&group, s, j) = streams[s].state_b[j];
    group.history[j][s] = streams[s].history[j];
    group.lpc[j][s] = inputs[min(first_stream + s, count - 1)].lpc[j];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const int own_stream = first_stream + item;
  if (item < STREAMS) {
    global const FrameInput* input = inputs + min(own_stream, count - 1);
    group.sharpening[item] = input->sharpening * LOG2_E;
    group.seed[item] = input->seed;
    predict(&group, item, 0, streams[item].excitation_from_middle + LEVELS / 2);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int sample = 0; sample < FRAME_SAMPLES; ++sample) {
    if (!(SKIP & 1)) step_gru_a(&group, network, sparse, streams);
    if (!(SKIP & 2)) gru_b_input(&group, network);
    if (!(SKIP & 4)) step_gru_b(&group, network, streams, sample);
    if (!(SKIP & 8)) dual_fc_exponentials(&group, network, sample);
    if (!(SKIP & 16)) floor_probabilities(&group);
    if (item < STREAMS) {
      const float value =
          draw_sample(&group, network, item, sample,
                      own_stream < traced ? &traces[own_stream].samples[sample] : 0);
      if (own_stream < count) samples[(size_t)own_stream * FRAME_SAMPLES + sample] = value;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  SHARED_OUT(i, STREAMS * UNITS_A) {
    const int s = i / UNITS_A;
    const int j = i % UNITS_A;
    const bool is_traced = first_stream + s < traced;
    streams[s].state_a[j] = *unit_a(&group, s, j);
    if (is_traced) traces[first_stream + s].state_a[j] = *unit_a(&group, s, j);
    if (j >= 16) continue;
    streams[s].state_b[j] = *unit_b(&group, s, j);
    if (is_traced) traces[first_stream + s].state_b[j] = *unit_b(&group, s, j);
    streams[s].history[j] = group.history[j][s];
    if (j == 0) streams[s].excitation_from_middle = group.levels[s].z - LEVELS / 2;
  }
}
