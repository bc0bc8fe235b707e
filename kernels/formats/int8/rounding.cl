// An input as the byte that the host's int8::quantise gives. A layer of any format needs this where
// an int8 layer follows it.
#ifndef ROUNDS
#define ROUNDS

// The host rounds 127 x + INPUT_OFFSET once, in a fused multiply-add, which some devices emulate
// slowly or not at all. With x in two parts all is exact but the last addition, whatever the
// compiler contracts. Only an x under 2^-8 has a longer tail, and that is far from any tie.
INLINE uchar rounded(float x) {
  const float least = INPUT_OFFSET != 0 ? -1 : -0x1.020408p0f;  // 128 / 127
  const float most = INPUT_OFFSET != 0 ? 0x1.020408p0f : 1;
  x = fmin(fmax(x, least), most);
  const float head = (x + 384) - 384;  // a multiple of 2^-15
  return (uchar)convert_int_rte((127 * head + INPUT_OFFSET) + 127 * (x - head));
}

// One step's inputs. Those from `count` on are padding, and add nothing to a sum.
INLINE uint rounded_step(float4 x, int count) {
  return as_uint((uchar4)(rounded(x.x), count > 1 ? rounded(x.y) : 0, count > 2 ? rounded(x.z) : 0,
                          count > 3 ? rounded(x.w) : 0));
}

// The host's int8::input_scale, for the bits of a magnitude.
INLINE float input_scale(uint range) {
  return range > 0x7E800000U ? NAN : as_float((max(range, 0x800000U) + 0x7FFFFFU) & 0x7F800000U);
}

// Of such a power of two. A device's division may be inexact.
INLINE float reciprocal_of(float scale) { return as_float(0x7F000000U - as_uint(scale)); }

// These are in the order of the magnitudes, with NaN last.
INLINE uint magnitude_bits(float x) { return as_uint(x) & 0x7FFFFFFFU; }

// The place of a column's byte, where the words of `streams` streams lie side by side.
INLINE uint byte_at(uint col, uint stream, uint streams) {
  return (col / 4 * streams + stream) * 4 + col % 4;
}

#endif
