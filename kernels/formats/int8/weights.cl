// int8 weights, with the names of kernels/opencl/cl/floating.cl. Built after rounding.cl and
// dot.cl. A step is four columns, whose bytes fill a word. Sums are unsigned, so that they may wrap
// around.

typedef uint Weight;
typedef uint4 Quad;
typedef uint Word;
typedef uint4 Word4;

#define SUM_UNIT 16256.0f
#define SUM_SCALE 0x1.020408p-14f  // 1 / 128 / 127; a device's division may be inexact

INLINE Word4 widen(Quad weights) { return weights; }

INLINE Word4 add_rows(Word4 sums, Word4 weights, Word input) {
  return add_four_dots(sums, weights, (uint4)input);
}

// `out` and the result are the bits of floats.
INLINE Word accumulated(Word out, Word sum) {
  const uint whole = as_uint(convert_int_sat_rte(as_float(out) * SUM_UNIT)) + sum;
  return as_uint(convert_float(as_int(whole)) * SUM_SCALE);
}

#if STREAMS == 1
typedef uint Words;

INLINE void add_quad(Words* sums, Word4 weights, Words input) {
  const uint4 four = add_rows((uint4)(sums[0], sums[1], sums[2], sums[3]), weights, input);
  sums[0] = four.x;
  sums[1] = four.y;
  sums[2] = four.z;
  sums[3] = four.w;
}

#define AS_FLOATS(sums) convert_float(as_int(sums))
#elif STREAMS == 4
typedef uint4 Words;

INLINE void add_quad(Words* sums, Word4 weights, Words input) {
  sums[0] = add_four_dots(sums[0], (uint4)weights.x, input);
  sums[1] = add_four_dots(sums[1], (uint4)weights.y, input);
  sums[2] = add_four_dots(sums[2], (uint4)weights.z, input);
  sums[3] = add_four_dots(sums[3], (uint4)weights.w, input);
}

#define AS_FLOATS(sums) convert_float4(as_int4(sums))
#endif

#ifdef STREAMS
INLINE Streams value_of(Words sums, global const float2* row_terms, Streams input_scales) {
  const float2 terms = *row_terms;
  return AS_FLOATS(sums) * (terms.x * input_scales) + terms.y;
}
#endif
