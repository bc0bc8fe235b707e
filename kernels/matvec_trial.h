// Timing and checking any matrix-vector path in the same way.
#pragma once

#include "kernels/catalog.h"
#include "kernels/problem.h"

namespace breakeven {

std::unique_ptr<Trial> make_matvec_trial(const MatvecFactory& make, const Case& id,
                                         const DevicePtr& device);

/// One call on ordinary arrays, also for an executor that wants its own memory.
void run_once(Executor& executor, const Shape& shape, float* out, const float* x);

}  // namespace breakeven
