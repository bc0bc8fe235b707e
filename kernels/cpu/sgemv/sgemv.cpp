// The C drop-in, and the choice of instruction set that it shares with cpu_simd.
#include "breakeven/sgemv.h"

#include <atomic>

#include "kernels/cpu/kernels.h"

namespace breakeven {

bool has_set(InstructionSet set) {
#if defined(__x86_64__)
  // xsimd 8's own detection is wrong on some processors.
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  if (set == InstructionSet::avx512) {
    return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl");
  }
  return set == InstructionSet::avx2 ? avx2 : set == InstructionSet::sse2;
#else
  return set == InstructionSet::neon;
#endif
}

InstructionSet lpcnet_set() {
  if (has_set(InstructionSet::neon)) return InstructionSet::neon;
  return has_set(InstructionSet::avx2) ? InstructionSet::avx2 : InstructionSet::sse2;
}

InstructionSet best_set() {
  return has_set(InstructionSet::avx512) ? InstructionSet::avx512 : lpcnet_set();
}

namespace {

// A guarded static would need the C++ run-time library. Threads that race store the same value.
const CpuKernels& best_kernels() {
  static constinit std::atomic<const CpuKernels*> chosen{nullptr};
  const CpuKernels* kernels = chosen.load(std::memory_order_relaxed);
  if (kernels == nullptr) [[unlikely]] {
    kernels = &table_for<CpuKernels>(best_set());
    chosen.store(kernels, std::memory_order_relaxed);
  }
  return *kernels;
}

}  // namespace
}  // namespace breakeven

void breakeven_sgemv_accum16(float* out, const float* weights, int rows, int cols, int col_stride,
                             const float* x) {
  if (rows > 0 && cols > 0) {
    breakeven::best_kernels().dense(out, weights, rows, cols, col_stride, x);
  }
}

void breakeven_sparse_sgemv_accum16(float* out, const float* weights, int rows, const int* idx,
                                    const float* x) {
  if (rows > 0) breakeven::best_kernels().sparse(out, weights, rows, idx, x);
}
