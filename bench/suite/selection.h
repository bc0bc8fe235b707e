// Lists of cases. Each takes the paths that can run, and keeps the cases of one size together.
#pragma once

#include <span>
#include <vector>

#include "kernels/catalog.h"

namespace breakeven {

using Cases = std::vector<Case>;

/// Every path, with each way that it has to hand over weights and to share memory.
Cases shape_cases(const Catalog& paths, std::span<const Shape> shapes);

/// One layer of the grid. The last leaves out what the others have already pinned down: single
/// instruction sets, cpu_scalar, and `weights:each_call` with `io:in_place`.
Cases grid_cases(const Catalog& paths, int layer);

/// `launch`, `transfer`, `sharing` and, where `fine`, `read_memory`.
Cases probe_cases(const Catalog& paths, bool fine);

Cases frame_cases(const Catalog& paths, std::span<const int> stream_counts);

void append(Cases& cases, const Cases& more);

/// Keeps the first of equal cases.
void remove_repeats(Cases& cases);

}  // namespace breakeven
