// The layers that run for every sample. Built after sample_group.cl. A work-item holds four rows
// for each of its streams, so one load of weights and one of states feed 16 multiply-adds.

// `state` points at the first four streams of an input, and the next four are `pitch` further.
INLINE void add_column(float4* sum, float4 weights, local const float4* state, const int pitch) {
  EACH(v, ITEM_STREAMS / 4) {
    const float4 h = state[v * pitch];
    sum[4 * v] = FMA(weights, (float4)h.x, sum[4 * v]);
    sum[4 * v + 1] = FMA(weights, (float4)h.y, sum[4 * v + 1]);
    sum[4 * v + 2] = FMA(weights, (float4)h.z, sum[4 * v + 2]);
    sum[4 * v + 3] = FMA(weights, (float4)h.w, sum[4 * v + 3]);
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
  EACH(t, ITEM_STREAMS) sum[t] = FMA(diagonal, sum[t], bias);

  const int begin = sparse.band_starts[row / 8];
  global const float4* weights = sparse.weights + 32 * begin + quad % 8;
  global const ushort4* offsets = sparse.offsets + 2 * begin + quad % 8 / 4;
  local const char* bytes = (local const char*)state;
  // The weights come from the L2 cache, so each step fetches those of the next.
  ushort4 next_at = *offsets;
  float4 next[4];
  EACH(k, 4) next[k] = weights[8 * k];
#pragma unroll 2
  for (int steps = sparse.band_starts[row / 8 + 1] - begin; steps > 0; --steps) {
    weights += 32;
    offsets += 2;
    const ushort4 at = next_at;
    float4 w[4];
    EACH(k, 4) w[k] = next[k];
    next_at = *offsets;
    EACH(k, 4) next[k] = weights[8 * k];
    add_column(sum, w[0], (local const float4*)(bytes + at.x), STATE_PITCH);
    add_column(sum, w[1], (local const float4*)(bytes + at.y), STATE_PITCH);
    add_column(sum, w[2], (local const float4*)(bytes + at.z), STATE_PITCH);
    add_column(sum, w[3], (local const float4*)(bytes + at.w), STATE_PITCH);
  }
}

INLINE float4 input_term(global const Network* network, global const Stream* stream, int4 levels,
                         int row) {
  return (network->tables[0][levels.x][row] + network->tables[1][levels.y][row]) +
         (network->tables[2][levels.z][row] + ((global const float4*)stream->inputs)[row]);
}

// The gates go one after the other, so that only two values a unit are alive at a time. The update
// gate ends in `sum`, and the candidate in `value`.
INLINE void gru_a_gates(float4* sum, float4* value, int item, local Group* group,
                        global const Network* network, Sparse sparse,
                        global const Stream* streams) {
  const int quad = quad_of(item);
  const int first = first_stream_of(item);
  local float4* state = group->state_a[first / 4];
#define INPUT(gate, t) \
  input_term(network, streams + first + t, group->levels[first + t], gate * QUADS + quad)
  recurrent_term(sum, network, sparse, state, quad, 1);
  EACH(t, ITEM_STREAMS) value[t] = SIGMOID(INPUT(1, t) + sum[t]);
  recurrent_term(sum, network, sparse, state, quad, 2);
  EACH(t, ITEM_STREAMS) value[t] = TANH(FMA(value[t], sum[t], INPUT(2, t)));
  recurrent_term(sum, network, sparse, state, quad, 0);
  EACH(t, ITEM_STREAMS) sum[t] = SIGMOID(INPUT(0, t) + sum[t]);
#undef INPUT
}

INLINE void update_gru_a(const float4* sum, const float4* value, int item, local Group* group) {
  EACH(v, ITEM_STREAMS / 4) {
    local float4* own = group->state_a[first_stream_of(item) / 4] + v * STATE_PITCH + quad_of(item);
    float4 z[4];
    float4 candidate[4];
    transpose(z, 1, sum[4 * v], sum[4 * v + 1], sum[4 * v + 2], sum[4 * v + 3]);
    transpose(candidate, 1, value[4 * v], value[4 * v + 1], value[4 * v + 2], value[4 * v + 3]);
    EACH(r, 4) own[r * QUADS] = FMA(z[r], own[r * QUADS] - candidate[r], candidate[r]);
  }
}

INLINE void step_gru_a(local Group* group, global const Network* network, Sparse sparse,
                       global const Stream* streams) {
  const int item = this_item(group);
  float4 sum[PASSES][ITEM_STREAMS];
  float4 value[PASSES][ITEM_STREAMS];
  EACH_PASS {
    gru_a_gates(sum[pass], value[pass], item + pass * ITEMS, group, network, sparse, streams);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH_PASS update_gru_a(sum[pass], value[pass], item + pass * ITEMS, group);
  barrier(CLK_LOCAL_MEM_FENCE);
}

// 48 rows are too few for a group, so the columns are split eight ways. Scratch has room for four
// partial sums: the second half of the parts adds to the first's.
INLINE void gru_b_input(local Group* group, global const Network* network) {
  const int item = this_item(group);
  float4 sum[PASSES][ITEM_STREAMS];
  int part[PASSES];
  local float4* partial[PASSES];
  EACH_PASS {
    const int quad = quad_of(item + pass * ITEMS);
    const int first = first_stream_of(item + pass * ITEMS);
    part[pass] = quad / 12;
    EACH(t, ITEM_STREAMS) sum[pass][t] = 0;
#pragma unroll 16
    for (int k = 0; k < UNITS_A / 8; ++k) {
      add_column(sum[pass], network->gru_b_input[k][quad],
                 &group->state_a[first / 4][8 * k + part[pass]], STATE_PITCH);
    }
    partial[pass] = group->scratch + (part[pass] % 4 * STREAMS + first) * 12 + quad % 12;
    if (part[pass] < 4) EACH(t, ITEM_STREAMS) partial[pass][12 * t] = sum[pass][t];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  EACH_PASS {
    if (part[pass] >= 4) EACH(t, ITEM_STREAMS) partial[pass][12 * t] += sum[pass][t];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void step_gru_b(local Group* group, global const Network* network,
                       global const Stream* streams, int sample) {
  local const float* before = (local const float*)group->state_b[sample % 2];
  local float* after = (local float*)group->state_b[1 - sample % 2];
  SHARED_OUT(group, i, STREAMS * UNITS_B) {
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
#pragma unroll 16
    for (int k = 0; k < UNITS_B; ++k) {
      recurrent =
          FMA(network->gru_b_recurrent[1 + k][unit], (float4)before[k * STREAMS + s], recurrent);
    }
    const float z = SIGMOID(input[0] + recurrent.x);
    const float r = SIGMOID(input[1] + recurrent.y);
    const float candidate = TANH(FMA(r, recurrent.z, input[2]));
    after[unit * STREAMS + s] = FMA(z, before[unit * STREAMS + s] - candidate, candidate);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

// A float4 is both channels of two levels. tanh bounds the logits, so they need no shift before
// the exponential.
INLINE void dual_fc_exponentials(local Group* group, global const Network* network, int sample) {
  SHARED_OUT(group, i, LEVELS / 2 * TILES) {
    const int pair = quad_of(i);
    const int first = first_stream_of(i);
    float4 sum[ITEM_STREAMS];
    EACH(t, ITEM_STREAMS) sum[t] = network->dual_fc[UNITS_B][pair];
#pragma unroll 16
    for (int k = 0; k < UNITS_B; ++k) {
      add_column(sum, network->dual_fc[k][pair], &group->state_b[1 - sample % 2][k][first / 4], 1);
    }
    const float4 factors = network->dual_fc[UNITS_B + 1][pair];
    EACH(t, ITEM_STREAMS) {
      const float4 channels = TANH(sum[t]);
      const float2 logits = FMA(factors.even, channels.even, factors.odd * channels.odd);
      ((local float2*)group->scratch)[(first + t) * (LEVELS / 2) + pair] =
          EXP2(logits * group->sharpening[first + t]);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}
