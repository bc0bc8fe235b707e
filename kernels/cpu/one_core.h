// The executors that run on the calling thread.
#pragma once

#include <memory>

#include "breakeven/case.h"
#include "breakeven/executor.h"
#include "kernels/cpu/kernels.h"

namespace breakeven {

/// Our kernels. It reads the caller's weights where they are, as <breakeven/sgemv.h> does.
std::unique_ptr<Executor> make_simd_executor(const Matrix& matrix,
                                             InstructionSet set = best_dot_set(),
                                             Weights weights = Weights::once);

/// These kernels, which are for the matrix's format, on each stream in turn.
std::unique_ptr<Executor> stream_by_stream(const Matrix& matrix, const StreamKernels& kernels);

/// The plain loop, stream by stream.
std::unique_ptr<Executor> make_scalar_executor(const Matrix& matrix);

}  // namespace breakeven
