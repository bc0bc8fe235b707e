// Lists of cases. Each takes the paths that can run, and keeps the cases of one size together.
#pragma once

#include <span>

#include "kernels/catalog.h"
#include "support/lists.h"

namespace breakeven {

using Cases = std::vector<Case>;

/// Whether the path has every weight format of the case.
bool runs_formats(const CatalogEntry& entry, const Case& id);

/// Each of `works`, which have no path, on every path that runs it.
Cases on_each_path(const Catalog& paths, const Cases& works);

/// Every path, with each way that it has to hand over weights and to share memory.
Cases shape_cases(const Catalog& paths, const std::vector<Shape>& shapes);

/// Whether a verdict rests on this case by default. It does not on `weights:each_call`,
/// `io:in_place`, plain C or a single instruction set.
bool is_contender(const Case& id);

/// A frame or a network at each count of streams.
Cases stream_cases(const Catalog& paths, const Case& work, const std::vector<int>& counts);
inline const Case lpcnet_frame_case = {.operation = Operation::lpcnet_frame};

/// The products among `cases` with `weights:once`, for each working set that holds two copies.
Cases with_working_sets(const Cases& cases, std::span<const std::int64_t> working_sets);

/// The threaded cases among `cases`, for each count of cores.
Cases with_cores(const Cases& cases, std::span<const int> core_counts);

/// The work that a case does, without its path and its way of calling.
Case size_alone(const Case& id);
inline bool same_size(const Case& a, const Case& b) { return size_alone(a) == size_alone(b); }

/// The paths that a run measures first.
std::set<std::string> favourite_paths(const Catalog& paths);

Cases hosts_first(Cases cases);

}  // namespace breakeven
