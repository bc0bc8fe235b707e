// cpu_lpcnet: LPCNet's own loops.
#include <array>
#include <cmath>

#include "cases/lpcnet.h"
#include "kernels/autotuner.h"
#include "kernels/cpu/one_core.h"
#include "kernels/formats/int8/kernels.h"
#include "kernels/problem.h"

namespace breakeven {
namespace {

// The loop waits for its chains of additions, and on some processors a plain addition takes fewer
// cycles than a fused one. The geometric mean over LPCNet's layers decides.
StreamKernels faster_float32_build() {
  const CpuKernels& kernels = table_for<CpuKernels>(lpcnet_set());
  if (lpcnet_set() == InstructionSet::sse2) return kernels.lpcnet_unfused;
  const std::array builds{kernels.lpcnet_fused, kernels.lpcnet_unfused};
  const std::vector<Shape> shapes = lpcnet_shapes();
  std::vector<Problem> problems(shapes.begin(), shapes.end());
  const auto trial_us = [&](std::size_t build) {
    double logs = 0;
    for (Problem& problem : problems) {
      const auto executor = stream_by_stream(problem.matrix(), builds[build]);
      const auto calls = [&] {
        for (std::int64_t done = 0; done < 50'000; done += problem.shape.nonzeros()) {
          executor->run(problem.starting_out.data(), problem.x.data());
        }
      };
      logs += std::log(typical_call_us(calls, 9, 50));
    }
    return std::exp(logs / static_cast<double>(problems.size()));
  };
  return builds[fastest_candidate(builds.size(), trial_us, {.least_rounds = 3})];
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
