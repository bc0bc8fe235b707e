// One launch a call, in any memory mode.
#pragma once

#include "kernels/catalog.h"
#include "kernels/opencl/matvec/product.h"

namespace breakeven::opencl {

std::unique_ptr<Executor> make_launch_executor(const Matrix& matrix, const Case& id,
                                               Runtime& runtime, const MemoryMode& mode,
                                               const ProductFactory& make_product);

}  // namespace breakeven::opencl
