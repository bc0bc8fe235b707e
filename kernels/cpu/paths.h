#pragma once

#include "kernels/catalog.h"

namespace breakeven {

void add_cpu_paths(Catalog& entries);

/// The entry of a host path, which needs nothing but the matrix.
using HostFactory = std::function<std::unique_ptr<Executor>(const Matrix&)>;
CatalogEntry host_entry(Operation operation, const std::string& path, HostFactory make);

}  // namespace breakeven
