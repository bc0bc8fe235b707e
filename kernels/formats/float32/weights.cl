// float32 weights. kernels/opencl/cl/floating.cl says what a format defines.

typedef float Weight;
typedef float4 Quad;

INLINE float4 widen(Quad weights) { return weights; }
