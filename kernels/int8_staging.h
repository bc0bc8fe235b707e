// The host's share of a staged int8 product: table_for<Int8Staging>(best_set()). The device gets
// bytes, a quarter of the floats, and gives back integer sums.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/instruction_set.h"

namespace breakeven {

/// Both give the bits of cases/formats/int8.h.
struct Int8Staging {
  void (*quantise)(std::uint8_t* bytes, const float* x, std::size_t count);
  void (*accumulate)(float* out, const std::int32_t* sums, std::size_t count);
};

}  // namespace breakeven
