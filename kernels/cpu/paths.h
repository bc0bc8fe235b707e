#pragma once

#include "kernels/catalog.h"

namespace breakeven {

void add_cpu_paths(Catalog& entries);

/// The instruction set that cpu_simd uses here: "sse2", "avx2", "avx512" or "neon".
std::string best_instruction_set();

}  // namespace breakeven
