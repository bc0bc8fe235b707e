// A FIR filter of 64 taps. x holds 63 samples more than y.
//   breakeven time-kernel fir.cl fir.c --length x=n+63 --length taps=64 --out y --once taps
#define TAPS 64

kernel void fir(global float* y, global const float* x, constant float* taps, int n) {
  const int i = get_global_id(0);
  if (i >= n) return;
  float sum = 0;
  for (int k = 0; k < TAPS; ++k) sum += taps[k] * x[i + k];
  y[i] = sum;
}
