// The CPU peers. Each runs on one thread, with the instruction set of cpu_simd, and uses its
// matrix-matrix routine for a batch. None has a product for our sparse blocks.
#pragma once

#include "kernels/cpu/paths.h"

namespace breakeven {

CatalogEntry openblas_entry();
CatalogEntry libxsmm_entry();
CatalogEntry onednn_entry(bool with_amx);

/// A library chooses its own kernels, and may choose wrongly. This entry's `needs` runs it once,
/// and takes an illegal instruction for a skip reason.
CatalogEntry tried_first(CatalogEntry peer);

/// BLAS, and what follows its rules, refuses overlapping columns.
inline SkipReason blas_skip_reason(const Case& id, const DeviceInfo* /*device*/) {
  return id.shape->stride() < id.shape->rows() ? "it needs a stride of at least the rows" : "";
}

}  // namespace breakeven
