// How much memory cases take, and which of them can be set up together.
#pragma once

#include "bench/suite/selection.h"

namespace breakeven {

/// An estimate of the memory that a case takes when it is set up alone.
double footprint_bytes(const Case& id);

/// Throws InputError for a case that this machine's memory cannot hold.
void require_memory(const Case& id);

/// The lengths of the groups of a list that are set up together, interleaved, and then released. A
/// group takes about 1 GiB at most, unless one case is larger. The neighbouring cases of one size
/// are parted only where they fill more than a group.
std::vector<std::size_t> memory_groups(const Cases& cases);

}  // namespace breakeven
