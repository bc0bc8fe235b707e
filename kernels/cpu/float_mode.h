// A thread's floating-point mode: flush-to-zero and rounding.
#pragma once

#include <cstdint>

namespace breakeven {

#if defined(__x86_64__)

inline std::uint32_t float_mode() {
  constexpr std::uint32_t flush_and_rounding = 0xE040;  // of MXCSR
  return __builtin_ia32_stmxcsr() & flush_and_rounding;
}

/// It also masks every floating-point exception.
inline void set_float_mode(std::uint32_t mode) { __builtin_ia32_ldmxcsr(mode | 0x1F80); }

#else

inline std::uint32_t float_mode() {
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  return static_cast<std::uint32_t>(control);
}

inline void set_float_mode(std::uint32_t mode) {
  asm volatile("msr fpcr, %0" : : "r"(std::uint64_t{mode}) : "memory");
}

#endif

}  // namespace breakeven
