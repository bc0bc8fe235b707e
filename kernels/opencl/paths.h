#pragma once

#include "kernels/catalog.h"

namespace breakeven {

void add_opencl_paths(Catalog& entries);

namespace opencl {

struct MemoryMode;

/// The cases that time the device and the bus alone: launches, transfers and the operators' rates.
CatalogEntry probe_entry(Operation operation, const MemoryMode& mode);

/// A kernel that is fed through shared memory, with no launch per call. Making its executor throws
/// DeviceError where the handshake shows that this device cannot do it.
CatalogEntry persistent_entry(Operation operation);

}  // namespace opencl

}  // namespace breakeven
