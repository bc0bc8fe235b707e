// float16 weights. Every device can load halves, and only arithmetic on them needs cl_khr_fp16.

typedef ushort Weight;
typedef uint2 Quad;  // A compiler may load a ushort4 in four pieces.

INLINE Quad load_unaligned(global const Weight* address) { return as_uint2(vload4(0, address)); }
INLINE float4 widen(Quad weights) { return vload_half4(0, (private const half*)&weights); }
