// Choosing at run time among the builds that cmake/InstructionSets.cmake makes of one source.
#pragma once

#include <array>

namespace breakeven {

/// avx2 includes FMA and F16C, and avx512 is F, CD, DQ, BW and VL. Each of the last three adds
/// integer dot products to one of the others.
enum class InstructionSet { sse2, avx2, avx512, neon, avx_vnni, avx512_vnni, neon_dot };

/// What every kernel is built for.
inline constexpr std::array all_instruction_sets{InstructionSet::sse2, InstructionSet::avx2,
                                                 InstructionSet::avx512, InstructionSet::neon};
/// What the int8 kernels are also built for.
inline constexpr std::array dot_product_sets{InstructionSet::avx_vnni, InstructionSet::avx512_vnni,
                                             InstructionSet::neon_dot};

constexpr const char* set_name(InstructionSet set) {
  constexpr const char* names[] = {"sse2",     "avx2",        "avx512",  "neon",
                                   "avx_vnni", "avx512_vnni", "neon_dot"};
  return names[static_cast<int>(set)];
}

/// The set without its dot products.
constexpr InstructionSet base_set(InstructionSet set) {
  if (set == InstructionSet::avx_vnni) return InstructionSet::avx2;
  if (set == InstructionSet::avx512_vnni) return InstructionSet::avx512;
  return set == InstructionSet::neon_dot ? InstructionSet::neon : set;
}

/// Whether this processor, and its operating system, can run the set.
bool has_set(InstructionSet set);

/// The set of cpu_simd.
InstructionSet best_set();

/// The same with its dot products, where this processor has them.
InstructionSet best_dot_set();

/// The set of cpu_lpcnet: the best one of at most 256 bits, as in LPCNet's own builds.
InstructionSet lpcnet_set();

/// A source that is built for each set exports one table of function pointers, by defining
///     template <> const Table& compiled_table<Table, InstructionSet::BREAKEVEN_SET>() { ... }
template <typename Table, InstructionSet set>
const Table& compiled_table();

/// That table, for one of `all_instruction_sets` that this processor has.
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

/// The same for a source that is also built for `dot_product_sets`.
template <typename Table>
const Table& dot_table_for(InstructionSet set) {
  using enum InstructionSet;
#if defined(__x86_64__)
  if (set == avx512_vnni) return compiled_table<Table, avx512_vnni>();
  if (set == avx_vnni) return compiled_table<Table, avx_vnni>();
#else
  if (set == neon_dot) return compiled_table<Table, neon_dot>();
#endif
  return table_for<Table>(set);
}

}  // namespace breakeven
