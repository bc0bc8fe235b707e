// The peers' entries. None has a product for our sparse blocks.
#pragma once

#include "kernels/cpu/paths.h"

namespace breakeven {

/// Each runs on one thread, with the instruction set of cpu_simd, and uses its matrix-matrix
/// routine for a batch.
CatalogEntry openblas_entry();
CatalogEntry libxsmm_entry();
CatalogEntry onednn_entry(bool with_amx);

/// The same libraries on all cores, where they can run on one.
CatalogEntry openblas_threads_entry(const CatalogEntry& one_core);
CatalogEntry onednn_threads_entry(const CatalogEntry& one_core);

CatalogEntry clblast_entry();
CatalogEntry cublas_entry(bool mapped);
CatalogEntry cublas_launch_entry();
CatalogEntry cuda_graph_entry();

}  // namespace breakeven
