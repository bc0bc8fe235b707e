// The choice of instruction set, which the C drop-in shares with cpu_simd.
#if defined(__x86_64__)
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/sgemv/chosen.h"

namespace breakeven {
namespace {

constexpr unsigned bit_of(InstructionSet set) { return 1U << static_cast<int>(set); }

#if defined(__x86_64__)

// xsimd 8's own detection is wrong on some processors, and clang 16's lacks F16C and AVX-VNNI.
unsigned detect_sets() {
  __builtin_cpu_init();
  unsigned sets = bit_of(InstructionSet::sse2);
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return sets;
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  __cpuid(1, eax, ebx, ecx, edx);
  if ((ecx & bit_F16C) == 0) return sets;
  sets |= bit_of(InstructionSet::avx2);

  constexpr unsigned avx_vnni = 1U << 4;
  __cpuid_count(7, 1, eax, ebx, ecx, edx);  // all zeros where there is no such subleaf
  if ((eax & avx_vnni) != 0) sets |= bit_of(InstructionSet::avx_vnni);

  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vl")) {
    sets |= bit_of(InstructionSet::avx512);
    if (__builtin_cpu_supports("avx512vnni")) sets |= bit_of(InstructionSet::avx512_vnni);
  }
  return sets;
}

#else

unsigned detect_sets() {
  const bool has_dot = (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
  return bit_of(InstructionSet::neon) | (has_dot ? bit_of(InstructionSet::neon_dot) : 0);
}

#endif

}  // namespace

// In a virtual machine, asking the processor takes many microseconds.
bool has_set(InstructionSet set) {
  return (chosen_once([] { return detect_sets(); }) & bit_of(set)) != 0;
}

InstructionSet lpcnet_set() {
  if (has_set(InstructionSet::neon)) return InstructionSet::neon;
  return has_set(InstructionSet::avx2) ? InstructionSet::avx2 : InstructionSet::sse2;
}

InstructionSet best_set() {
  return has_set(InstructionSet::avx512) ? InstructionSet::avx512 : lpcnet_set();
}

InstructionSet best_dot_set() {
  for (const InstructionSet set : dot_product_sets) {
    if (base_set(set) == best_set() && has_set(set)) return set;
  }
  return best_set();
}

}  // namespace breakeven
