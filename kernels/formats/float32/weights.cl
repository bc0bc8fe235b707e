// float32 weights. kernels/opencl/cl/floating.cl says what a format defines.

typedef float Weight;
typedef float4 Quad;

INLINE Quad load_unaligned(global const Weight* address) { return vload4(0, address); }
INLINE float4 widen(Quad weights) { return weights; }
