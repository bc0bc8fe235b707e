// bfloat16 weights: the upper halves of floats.

typedef ushort Weight;
typedef ushort4 Quad;

INLINE float4 widen(Quad weights) { return as_float4(convert_uint4(weights) << 16); }
