// The CPU version of blur.cl. It finishes one row at a time, which stays in the cache.
enum { RADIUS = 15, TAPS = 2 * RADIUS + 1 };

// Inlined and unrolled, the inner loop leaves the outer one to the vectoriser.
static inline void weigh(float* restrict sums, const float* const* lines, const float* weights,
                         int n) {
  for (int x = 0; x < n; ++x) {
    float sum = 0;
#pragma GCC unroll 31
    for (int k = 0; k < TAPS; ++k) sum += weights[k] * lines[k][x];
    sums[x] = sum;
  }
}

void blur(float* blurred, const float* image, const float* weights, int n) {
  float row[n + 2 * RADIUS];
  const float* lines[TAPS];
  for (int y = 0; y < n; ++y) {
    for (int k = 0; k < TAPS; ++k) {
      const int from = y + k - RADIUS;
      lines[k] = image + (long)n * (from < 0 ? 0 : from < n ? from : n - 1);
    }
    weigh(row + RADIUS, lines, weights, n);
    for (int k = 0; k < RADIUS; ++k) {
      row[k] = row[RADIUS];
      row[RADIUS + n + k] = row[RADIUS + n - 1];
    }
    for (int k = 0; k < TAPS; ++k) lines[k] = row + k;
    weigh(blurred + (long)n * y, lines, weights, n);
  }
}
