// cpu_lpcnet: LPCNet's own loops, as its fastest build on this processor has them.
#pragma once

#include <memory>

#include "breakeven/executor.h"

namespace breakeven {

/// For float32 and int8, stream by stream. The first float32 one times two builds, for about 5 ms.
std::unique_ptr<Executor> make_lpcnet_executor(const Matrix& matrix);

/// One of those builds. The faster one differs with the shape, and with the load on the core.
std::unique_ptr<Executor> make_lpcnet_build(const Matrix& matrix, bool fused);

}  // namespace breakeven
