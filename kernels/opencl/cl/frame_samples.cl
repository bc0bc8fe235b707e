// LAUNCH_SAMPLES samples in one launch: a frame's 160, or a multiple of 16 that divides them. Built
// after sample_layers.cl and sample_draw.cl.

INLINE local float* unit_a(local Group* group, int s, int unit) {
  return (local float*)&group->state_a[s / 4][unit % 4 * QUADS + unit / 4] + s % 4;
}

// After an even number of samples, gru_b's state is back in its first copy.
INLINE local float* unit_b(local Group* group, int s, int unit) {
  return (local float*)group->state_b[0][unit] + s;
}

// `streams` is padded to whole groups; the spare ones repeat the last input and give no samples.
kernel void frame_samples(global const Network* restrict network,
                          global const int* restrict band_starts,
                          global const float4* restrict sparse_weights,
                          global const ushort4* restrict sparse_offsets,
                          global const FrameInput* restrict inputs, global Stream* restrict streams,
                          global float* restrict samples, int count,
                          global FrameTrace* restrict traces, int traced, int launch) {
  local Group group;
  const Sparse sparse = {group.band_starts, sparse_weights, sparse_offsets};
  const int item = get_local_id(0);
  const int first_stream = get_group_id(0) * STREAMS;
  streams += first_stream;
  if (item == 0) group.zero = count >> 31;
  barrier(CLK_LOCAL_MEM_FENCE);

  SHARED_OUT(&group, i, LEVELS) group.level_values[i] = network->level_values[i];
  SHARED_OUT(&group, i, BANDS + 1) group.band_starts[i] = band_starts[i];
  SHARED_OUT(&group, i, STREAMS * UNITS_A) {
    const int s = i / UNITS_A;
    const int j = i % UNITS_A;
    *unit_a(&group, s, j) = streams[s].state_a[j];
    if (j >= 16) continue;
    *unit_b(&group, s, j) = streams[s].state_b[j];
    group.history[j][s] = streams[s].history[j];
    group.lpc[j][s] = inputs[min(first_stream + s, count - 1)].lpc[j];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < STREAMS) {
    global const FrameInput* input = inputs + min(first_stream + item, count - 1);
    group.sharpening[item] = input->sharpening * LOG2_E;
    group.seed[item] = input->seed;
    predict(&group, item, 0, streams[item].excitation_from_middle + LEVELS / 2);
  }
  // Another work-item will overwrite that excitation.
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

  const int first_sample = LAUNCH_SAMPLES == FRAME_SAMPLES ? 0 : launch * LAUNCH_SAMPLES;
  for (int sample = first_sample; sample < first_sample + LAUNCH_SAMPLES; ++sample) {
    step_gru_a(&group, network, sparse, streams);
    gru_b_input(&group, network);
    step_gru_b(&group, network, streams, sample);
    dual_fc_exponentials(&group, network, sample);
    floor_probabilities(&group);
    SHARED_OUT(&group, s, STREAMS) {
      const int stream = first_stream + s;
      const float value =
          draw_sample(&group, s, sample, stream < traced ? &traces[stream].samples[sample] : 0);
      if (stream < count) samples[(size_t)stream * FRAME_SAMPLES + sample] = value;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  SHARED_OUT(&group, i, STREAMS * UNITS_A) {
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
