// The start of every program that multiplies by weights of some format.

#define INLINE static inline __attribute__((always_inline))
