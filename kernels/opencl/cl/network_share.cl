// A work-item's share of one call of a cooperative launch. Built once after each weight format.

// Only starts the loads, so that they are in flight while the group waits for its input.
INLINE void fetch(Held* held, const Share* share, int step) {
#pragma unroll
  for (int a = 0; a < AHEAD; ++a) {
    const int at = step + a * share->depth;
    union {
      uint4 bits;
      Quad quad;
    } loaded = {(uint4)0};
    if (at < share->steps)
      loaded.quad = ((global const Quad*)share->weights)[share->first + at * share->stride];
    held->bits[a] = loaded.bits;
    held->places[a] = at < share->steps ? share->input_at + at : ZERO_AT;
  }
  if (!HAS_SPARSE || share->columns == 0) return;
#pragma unroll
  for (int a = 0; a < AHEAD; ++a) {
    const int at = step + a * share->depth;
    if (at < share->steps) held->places[a] += (uint)share->columns[at] / BLOCK_COLS - at;
  }
}

// The sums of four rows are passed as their bits.
INLINE uint4 add_held(uint4 bits, const Held* held, local const float* input) {
  union {
    uint4 bits;
    Word4 words;
  } sums = {bits};
#pragma unroll
  for (int a = 0; a < AHEAD; ++a) {
    const union {
      uint4 bits;
      Quad quad;
    } loaded = {held->bits[a]};
    sums.words =
        add_rows(sums.words, widen(loaded.quad), ((local const Word*)input)[held->places[a]]);
  }
  return sums.bits;
}
