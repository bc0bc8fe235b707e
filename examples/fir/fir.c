// The CPU version of fir.cl.
enum { TAPS = 64, BLOCK = 64 };

// A compiler may not reorder the sum for one output, so the inner loop runs over a block of
// outputs. Their sums stay in vector registers, several of them in flight at once.
void fir(float* restrict y, const float* restrict x, const float* restrict taps, int n) {
  int i = 0;
  for (; i + BLOCK <= n; i += BLOCK) {
    float sums[BLOCK] = {0};
    for (int k = 0; k < TAPS; ++k) {
      for (int j = 0; j < BLOCK; ++j) sums[j] += taps[k] * x[i + j + k];
    }
    for (int j = 0; j < BLOCK; ++j) y[i + j] = sums[j];
  }
  for (; i < n; ++i) {
    y[i] = 0;
    for (int k = 0; k < TAPS; ++k) y[i] += taps[k] * x[i + k];
  }
}
