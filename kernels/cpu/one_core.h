// The executors that run on the calling thread.
#pragma once

#include <memory>
#include <utility>

#include "breakeven/case.h"
#include "breakeven/executor.h"
#include "kernels/cpu/kernels.h"

namespace breakeven {

/// cpu_simd: the best of our kernels. It copies the weights only where it `takes_tiles`.
std::unique_ptr<Executor> make_simd_executor(const Matrix& matrix);

/// Those of one set. It reads the caller's weights where they are, as <breakeven/sgemv.h> does.
std::unique_ptr<Executor> make_simd_executor(const Matrix& matrix, InstructionSet set,
                                             Weights weights = Weights::once);

/// These kernels, which are for the matrix's format, on each stream in turn.
std::unique_ptr<Executor> stream_by_stream(const Matrix& matrix, const StreamKernels& kernels);

/// The plain loop, stream by stream.
std::unique_ptr<Executor> make_scalar_executor(const Matrix& matrix);

/// cpu_lpcnet: LPCNet's own loops for float32 and int8, as its fastest build on this processor has
/// them. The first float32 one times two builds, for about 5 ms.
std::unique_ptr<Executor> make_lpcnet_executor(const Matrix& matrix);

/// One of those builds. The faster one differs with the shape, and with the load on the core.
std::unique_ptr<Executor> make_lpcnet_build(const Matrix& matrix, bool fused);

/// An executor whose `run` is `function(out, x)`.
template <typename Function>
std::unique_ptr<Executor> executor_of(Function function) {
  class FunctionExecutor final : public Executor {
   public:
    explicit FunctionExecutor(Function&& of) : function_(std::move(of)) {}
    void run(float* out, const float* x) override { function_(out, x); }

   private:
    Function function_;
  };
  return std::make_unique<FunctionExecutor>(std::move(function));
}

}  // namespace breakeven
