#include "kernels/cpu/lpcnet_build.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "cases/lpcnet.h"
#include "kernels/cpu/one_core.h"
#include "kernels/formats/int8/kernels.h"
#include "kernels/problem.h"
#include "kernels/stopwatch.h"

namespace breakeven {
namespace {

// The first build's time as a multiple of the second's. Other load only ever slows a trial, so each
// counts with its best.
double time_ratio(const Shape& shape, const std::array<StreamKernels, 2>& builds) {
  constexpr int least_trials = 4;
  constexpr double budget_us = 400;
  constexpr std::int64_t trial_multiply_adds = 50'000;
  Problem problem(shape);
  const std::array executors{stream_by_stream(problem.matrix(), builds[0]),
                             stream_by_stream(problem.matrix(), builds[1])};
  std::array least_us{HUGE_VAL, HUGE_VAL};
  const Stopwatch total;
  for (int trial = 0; trial < least_trials || total.elapsed_us() < budget_us; ++trial) {
    const Stopwatch watch;
    for (std::int64_t done = 0; done < trial_multiply_adds; done += shape.nonzeros()) {
      executors[trial % 2]->run(problem.starting_out.data(), problem.x.data());
    }
    least_us[trial % 2] = std::min(least_us[trial % 2], watch.elapsed_us());
  }
  return least_us[0] / least_us[1];
}

// The loop waits for its chains of additions, and on some processors a plain addition takes fewer
// cycles than a fused one. The geometric mean over LPCNet's layers decides.
StreamKernels faster_float32_build() {
  const CpuKernels& kernels = table_for<CpuKernels>(lpcnet_set());
  if (lpcnet_set() == InstructionSet::sse2) return kernels.lpcnet_unfused;
  double ratios = 1;
  for (const Shape& shape : lpcnet_shapes()) {
    ratios *= time_ratio(shape, {kernels.lpcnet_fused, kernels.lpcnet_unfused});
  }
  return ratios < 1 ? kernels.lpcnet_fused : kernels.lpcnet_unfused;
}

}  // namespace

std::unique_ptr<Executor> make_lpcnet_executor(const Matrix& matrix) {
  if (matrix.shape.format().is_quantised) {
    // Upstream's loop is only for weights whose pairs cannot saturate.
    if (has_large_pairs(matrix)) return make_simd_executor(matrix);
    return stream_by_stream(matrix, dot_table_for<Int8Kernels>(lpcnet_int8_set()).lpcnet);
  }
  static const StreamKernels float32_build = faster_float32_build();
  return stream_by_stream(matrix, float32_build);
}

std::unique_ptr<Executor> make_lpcnet_build(const Matrix& matrix, bool fused) {
  const CpuKernels& kernels = table_for<CpuKernels>(lpcnet_set());
  return stream_by_stream(matrix, fused ? kernels.lpcnet_fused : kernels.lpcnet_unfused);
}

}  // namespace breakeven
