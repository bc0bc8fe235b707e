// What the kernels of a network share. STREAMS, which is 1, 4 or 8, lie side by side in a vector.
// Quantised weights have no kernels for 8.

#if STREAMS == 1
typedef float Streams;
#elif STREAMS == 4
typedef float4 Streams;
#else
typedef float8 Streams;
#endif

typedef union {
  Streams all;
  float each[STREAMS];
} StreamValues;

enum ResponseCurve { bounded_line, tanh_curve, sigmoid_curve };

// Where a quantised layer has a row's factor and bias: after the words that the sums start from.
INLINE global const float2* row_terms_at(global const float* starts, int rows, int row) {
  return (global const float2*)(starts + ((rows + 3) & -4)) + row;
}

// Comparisons, since clamp() would turn a NaN into a number.
INLINE Streams respond(Streams sum, int curve, float low, float high) {
  if (curve == tanh_curve) return tanh(sum);
  if (curve == sigmoid_curve) return 1 / (1 + exp(-sum));
  sum = sum < low ? (Streams)low : sum;
  return sum > high ? (Streams)high : sum;
}
