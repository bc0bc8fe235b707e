// From the exponentials of the logits to the sample. Built after sample_group.cl.

INLINE float sum_of(float4 v) { return (v.x + v.y) + (v.z + v.w); }

// Leaves the probabilities, less the floor, in scratch, and their sums in `chunk_shares`. Chunks
// start at different quarters of themselves, to stay on different banks.
INLINE void floor_probabilities(local Group* group) {
  SHARED_OUT(group, i, STREAMS * CHUNKS) {
    float4 sum = 0;
    EACH(k, 4) sum += group->scratch[4 * i + (k + i / 2) % 4];
    group->chunk_sums[i / CHUNKS][i % CHUNKS] = sum_of(sum);
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  SHARED_OUT(group, i, STREAMS * CHUNKS) {
    float total = 0;
    EACH(chunk, CHUNKS) total += group->chunk_sums[i / CHUNKS][chunk];
    const float scale = RECIP(total);
    float4 sum = 0;
    EACH(k, 4) {
      local float4* four = &group->scratch[4 * i + (k + i / 2) % 4];
      sum += * four = fmax(FMA(*four, (float4)scale, (float4)-0.002f), 0.0f);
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
  const float level = 128.0f + copysign(16.0f * log2(FMA(255.0f, fabs(value), 1.0f)), value);
  return (int)clamp(level + 0.5f, 0.0f, 255.0f);
}

// The sample `back` + 1 steps before this one.
INLINE local float* past_sample(local Group* group, int s, int sample, int back) {
  return &group->history[(back - sample) & (LPC_ORDER - 1)][s];
}

INLINE void predict(local Group* group, int s, int sample, int excitation) {
  float prediction = 0;
  EACH(k, LPC_ORDER)
  prediction = FMA(-group->lpc[k][s], *past_sample(group, s, sample, k), prediction);
  group->prediction[s] = prediction;
  group->levels[s] = (int4)(mu_law_level(*past_sample(group, s, sample, 0)),
                            mu_law_level(prediction), excitation, 0);
}

// One work-item does this for each stream. `trace` may be null.
INLINE float draw_sample(local Group* group, int s, int sample, global SampleTrace* trace) {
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
  const float value = group->prediction[s] + group->level_values[excitation];
  *past_sample(group, s, sample + 1, 0) = value;
  predict(group, s, sample + 1, excitation);
  return value;
}
