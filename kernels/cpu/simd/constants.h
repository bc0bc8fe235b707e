// What is known while one instruction set is compiled. Only sources that
// breakeven_per_instruction_set builds may include it.
#pragma once

#include <cstddef>
#include <type_traits>

#include "kernels/cpu/instruction_set.h"

/// Unrolls a loop of constant length whole, so that arrays of vectors become registers.
#define BREAKEVEN_UNROLL _Pragma("GCC unroll 32")

namespace breakeven {
namespace {

constexpr InstructionSet this_set = InstructionSet::BREAKEVEN_SET;

constexpr int registers =
    base_set(this_set) == InstructionSet::avx512 || base_set(this_set) == InstructionSet::neon ? 32
                                                                                               : 16;
constexpr std::size_t line_bytes = 64;

/// Calls `function` with `value`, which is from `least` to `most`, as a compile-time constant.
template <int least, int most, typename Function>
[[gnu::always_inline]] inline void with_constant(int value, const Function& function) {
  if constexpr (least == most) {
    function(std::integral_constant<int, least>());
  } else if (constexpr int middle = (least + most) / 2; value <= middle) {
    with_constant<least, middle>(value, function);
  } else {
    with_constant<middle + 1, most>(value, function);
  }
}

}  // namespace
}  // namespace breakeven
