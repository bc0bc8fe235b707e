#pragma once

#include <cstdint>
#include <memory>

#include "kernels/trial.h"

namespace breakeven {

/// The floor under cpu_simd: one core only reads `bytes`, rounded up to whole floats.
std::unique_ptr<Trial> make_cpu_read_trial(std::int64_t bytes);

}  // namespace breakeven
