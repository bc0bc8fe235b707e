// Choosing at run time among the builds that cmake/InstructionSets.cmake makes of one source.
#pragma once

#include <array>

namespace breakeven {

/// avx2 includes FMA, and avx512 is F, CD, DQ, BW and VL.
enum class InstructionSet { sse2, avx2, avx512, neon };

inline constexpr std::array all_instruction_sets{InstructionSet::sse2, InstructionSet::avx2,
                                                 InstructionSet::avx512, InstructionSet::neon};

constexpr const char* set_name(InstructionSet set) {
  constexpr const char* names[] = {"sse2", "avx2", "avx512", "neon"};
  return names[static_cast<int>(set)];
}

/// Whether this processor, and its operating system, can run the set.
bool has_set(InstructionSet set);

/// The set of cpu_simd.
InstructionSet best_set();

/// The set of cpu_lpcnet: the best one of at most 256 bits, as in LPCNet's own builds.
InstructionSet lpcnet_set();

/// A source that is built for each set exports one table of function pointers, by defining
///     template <> const Table& compiled_table<Table, InstructionSet::BREAKEVEN_SET>() { ... }
template <typename Table, InstructionSet set>
const Table& compiled_table();

/// That table, for a set that this processor has.
template <typename Table>
const Table& table_for([[maybe_unused]] InstructionSet set) {
#if defined(__x86_64__)
  if (set == InstructionSet::avx512) return compiled_table<Table, InstructionSet::avx512>();
  if (set == InstructionSet::avx2) return compiled_table<Table, InstructionSet::avx2>();
  return compiled_table<Table, InstructionSet::sse2>();
#else
  return compiled_table<Table, InstructionSet::neon>();
#endif
}

}  // namespace breakeven
