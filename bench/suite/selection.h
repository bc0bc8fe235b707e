// Lists of cases. Each takes the paths that can run, and keeps the cases of one size together.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "kernels/catalog.h"

namespace breakeven {

using Cases = std::vector<Case>;

/// Whether the path has every weight format of the case.
bool runs_formats(const CatalogEntry& entry, const Case& id);

/// Every path, with each way that it has to hand over weights and to share memory.
Cases shape_cases(const Catalog& paths, std::span<const Shape> shapes);

/// One layer of the grid. In the last two, only the contenders get every shape: the other cases
/// get every second, and then every third.
Cases grid_cases(const Catalog& paths, int layer, const WeightFormat& format = float32_format());

/// Whether a verdict rests on this case by default. It does not on `weights:each_call`,
/// `io:in_place`, plain C or a single instruction set.
bool is_contender(const Case& id);

/// `launch`, `sharing`, `transfer`, the operators' rates and, where `fine`, `read_memory`.
Cases probe_cases(const Catalog& paths, bool fine);

Cases frame_cases(const Catalog& paths, std::span<const int> stream_counts);

Cases network_cases(const Catalog& paths, const NetworkId& network,
                    std::span<const int> stream_counts);

/// The products among `cases` with `weights:once`, for each working set that holds two copies.
Cases with_working_sets(const Cases& cases, std::span<const std::int64_t> working_sets);

/// The threaded cases among `cases`, for each count of cores.
Cases with_cores(const Cases& cases, std::span<const int> core_counts);

/// The work that a case does, without its path and its way of calling.
Case size_alone(const Case& id);
inline bool same_size(const Case& a, const Case& b) { return size_alone(a) == size_alone(b); }

/// The paths that a run measures first.
std::set<std::string> favourite_paths(const Catalog& paths);

void append(Cases& cases, const Cases& more);

void put_hosts_first(Cases& cases);

/// Keeps the first of equal cases.
void remove_repeats(Cases& cases);

}  // namespace breakeven
