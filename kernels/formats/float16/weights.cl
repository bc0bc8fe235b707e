// float16 weights. Every device can load halves, and only arithmetic on them needs cl_khr_fp16.

typedef ushort Weight;
typedef ushort4 Quad;

INLINE float4 widen(Quad weights) { return vload_half4(0, (private const half*)&weights); }
