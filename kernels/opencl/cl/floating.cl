// The arithmetic of every format whose weights are floating-point numbers. Built after the format's
// weights.cl, which defines
//
//   Weight  what one row stores for one step, which is BLOCK_COLS columns
//   Quad    the vector of four Weights, for four neighbouring rows
//   widen   a Quad as a Word4; kernels call it late, so that no load waits for another
//
// A quantised format defines the names of this file too.

// One stream's input for one step, and one sum.
typedef float Word;
typedef float4 Word4;

INLINE Word4 add_rows(Word4 sums, Word4 weights, Word input) { return sums + weights * input; }

// The caller's output after a call with this sum.
INLINE Word accumulated(Word out, Word sum) { return out + sum; }

#ifdef STREAMS
typedef Streams Words;

// Adds one step of four rows.
INLINE void add_quad(Words* sums, Word4 weights, Words input) {
  sums[0] += weights.x * input;
  sums[1] += weights.y * input;
  sums[2] += weights.z * input;
  sums[3] += weights.w * input;
}

// The output of a row whose sums, with the bias, are these. A quantised one also needs its factor
// and bias, and what the inputs were divided by.
INLINE Streams value_of(Words sums, global const float2* row_terms, Streams input_scales) {
  return sums;
}
#endif
