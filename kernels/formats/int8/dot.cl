// Adds the products of four signed weights and four inputs to a sum, which wraps around. The inputs
// are unsigned where they have an INPUT_OFFSET. The host defines at most one DOT_ name, and only
// after add_dots has given right sums with it on this device.

#if defined(DOT_KHR)
INLINE uint add_dot(uint sum, uint weights, uint inputs) {
#if INPUT_OFFSET != 0
  return sum + dot_4x8packed_su_int(weights, inputs);
#else
  return sum + dot_4x8packed_ss_int(weights, inputs);
#endif
}

#elif defined(DOT_PTX)
INLINE uint add_dot(uint sum, uint weights, uint inputs) {
#if INPUT_OFFSET != 0
  asm("dp4a.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(inputs));
#else
  asm("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(inputs));
#endif
  return sum;
}

#elif defined(DOT_AMD_MIXED)  // from RDNA 3 on
INLINE uint add_dot(uint sum, uint weights, uint inputs) {
  return __builtin_amdgcn_sudot4(true, weights, INPUT_OFFSET == 0, inputs, sum, false);
}

#elif defined(DOT_AMD_SIGNED) || defined(DOT_ARM)
#ifdef DOT_ARM
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#define ADD_SIGNED_DOT(sum, a, b) (sum + arm_dot(as_char4(a), as_char4(b)))
#else
#define ADD_SIGNED_DOT(sum, a, b) (uint) __builtin_amdgcn_sdot4(a, b, sum, false)
#endif

// An unsigned byte with its top bit flipped is a signed one that is 128 less. The dot product that
// makes up for that is the same for all streams.
INLINE uint add_dot(uint sum, uint weights, uint inputs) {
  if (INPUT_OFFSET == 0) return ADD_SIGNED_DOT(sum, weights, inputs);
  const uint top_bits = 0x80808080;
  return ADD_SIGNED_DOT(sum, weights, inputs ^ top_bits) - ADD_SIGNED_DOT(0U, weights, top_bits);
}

#else
#define PORTABLE_DOT

// Shifts of whole words, since compilers make slower code of vectors of bytes.
INLINE int4 signed_bytes(uint4 words, int at) { return as_int4(words << (24 - 8 * at)) >> 24; }

INLINE int4 byte_products(uint4 weights, uint4 inputs, int at) {
  return signed_bytes(weights, at) *
         (INPUT_OFFSET != 0 ? as_int4((inputs >> 8 * at) & 255) : signed_bytes(inputs, at));
}
#endif

// The portable form has no scalar version, since LLVM 19 vectorises that into wrong code for x86.
INLINE uint4 add_four_dots(uint4 sums, uint4 weights, uint4 inputs) {
#ifdef PORTABLE_DOT
  return sums + as_uint4(byte_products(weights, inputs, 0) + byte_products(weights, inputs, 1) +
                         byte_products(weights, inputs, 2) + byte_products(weights, inputs, 3));
#else
  return (uint4)(add_dot(sums.x, weights.x, inputs.x), add_dot(sums.y, weights.y, inputs.y),
                 add_dot(sums.z, weights.z, inputs.z), add_dot(sums.w, weights.w, inputs.w));
#endif
}

#ifdef PROBE
// Each element has a sum, weights and inputs.
kernel void add_dots(global uint4* values, ulong count) {
  const size_t i = get_global_id(0);
  if (i < count) values[i] = add_four_dots(values[i].xxxx, values[i].yyyy, values[i].zzzz);
}
#endif
