// The paths of the operation `user`.
#pragma once

#include "kernels/catalog.h"

namespace breakeven::user {

/// The CPU function's builds first, and then the kernel on each memory mode. The file holds a
/// packed `Description`.
Catalog user_paths(const std::string& description_file);

}  // namespace breakeven::user
