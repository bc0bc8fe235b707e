// int8 weights, with the names of kernels/opencl/cl/floating.cl. Built after rounding.cl and
// dot.cl. A step is four columns, whose bytes fill a word. Sums are unsigned, so that they may wrap
// around.

typedef uint Weight;
typedef uint4 Quad;
typedef uint Word;
typedef uint4 Word4;

#define SUM_UNIT 16256.0f
#define SUM_SCALE 0x1.020408p-14f  // 1 / 128 / 127; a device's division may be inexact

INLINE Quad load_unaligned(global const Weight* address) { return vload4(0, address); }
INLINE Word4 widen(Quad weights) { return weights; }

INLINE uint4 add_four_dots(uint4 sums, uint4 weights, uint4 inputs) {
  return (uint4)(add_dot(sums.x, weights.x, inputs.x), add_dot(sums.y, weights.y, inputs.y),
                 add_dot(sums.z, weights.z, inputs.z), add_dot(sums.w, weights.w, inputs.w));
}

INLINE Word4 add_rows(Word4 sums, Word4 weights, Word input) {
  return add_four_dots(sums, weights, (uint4)input);
}

// `out` and the result are the bits of floats.
INLINE Word accumulated(Word out, Word sum) {
  const uint whole = as_uint(convert_int_sat_rte(as_float(out) * SUM_UNIT)) + sum;
  return as_uint(convert_float(as_int(whole)) * SUM_SCALE);
}

#ifdef STREAMS
#if STREAMS == 1
typedef uint Words;
#define ADD_DOTS add_dot
#define AS_FLOATS(sums) convert_float(as_int(sums))
#else
typedef uint4 Words;
#define ADD_DOTS add_four_dots
#define AS_FLOATS(sums) convert_float4(as_int4(sums))
#endif

INLINE void add_quad(Words* sums, Word4 weights, Words input) {
  sums[0] = ADD_DOTS(sums[0], (Words)weights.x, input);
  sums[1] = ADD_DOTS(sums[1], (Words)weights.y, input);
  sums[2] = ADD_DOTS(sums[2], (Words)weights.z, input);
  sums[3] = ADD_DOTS(sums[3], (Words)weights.w, input);
}

INLINE Streams value_of(Words sums) { return AS_FLOATS(sums) * SUM_SCALE; }
#endif
