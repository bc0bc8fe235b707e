// bfloat16 weights: the upper halves of floats.

typedef ushort Weight;
typedef ushort4 Quad;

INLINE float4 widen(Quad weights) {
  const uint2 pairs = as_uint2(weights);
  return as_float4(
      (uint4)(pairs.x << 16, pairs.x & 0xFFFF0000, pairs.y << 16, pairs.y & 0xFFFF0000));
}
