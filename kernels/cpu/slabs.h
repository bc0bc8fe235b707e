// Cutting a matrix into the parts that threads take.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/aligned.h"
#include "kernels/cpu/kernels.h"
#include "kernels/cpu/threads.h"
#include "kernels/cpu/tiles.h"

namespace breakeven {

/// What one core's L2 cache can be trusted to hold.
inline constexpr std::int64_t near_cache_bytes = 1 << 20;
/// A larger matrix is not held twice, but for its tiles.
inline constexpr std::int64_t most_copied_bytes = 1 << 26;

inline int largest_part(int total, int parts) { return (total + parts - 1) / parts; }

/// Where part `part` of `parts` starts, on a multiple of `unit`.
inline int part_start(int total, int unit, int part, int parts) {
  const std::int64_t units = (total + unit - 1) / unit;
  return static_cast<int>(std::min<std::int64_t>(total, units * part / parts * unit));
}

/// Slabs start on a multiple of 16 rows, which is a cache line of the output.
inline int row_units(const Shape& shape) { return largest_part(shape.rows(), block_rows); }

/// Partial results would be rounded, which those of int8 must not be.
inline bool can_split_columns(const Shape& shape) {
  return !shape.is_sparse() && !shape.format().is_quantised;
}

/// Some rows and columns of the matrix.
struct Slab {
  int first_row = 0;
  int rows = 0;
  int first_col = 0;
  int cols = 0;
  int col_stride = 0;
  const void* weights = nullptr;
  const int* idx = nullptr;  ///< null for a dense matrix
  Bytes own_weights;
  Bytes tiles;  ///< the weights once more, where they go to AMX
};

/// All of a matrix, where it lies.
Slab whole_slab(const Matrix& matrix);

/// At most `split.rows` by `split.cols`, for calls of about `streams` streams. They may hold
/// copies.
std::vector<Slab> slabs_of(const Matrix& matrix, const Split& split, std::int64_t streams);

/// `out` and `x` start at the slab's first row and column.
inline void add_product(const ProductKernels& kernels, float* out, const Slab& slab, const float* x,
                        const Streams& streams) {
  if (!slab.tiles.empty()) {
    add_tile_product(out, slab.tiles, slab.rows, slab.cols, x, streams);
  } else if (slab.idx != nullptr) {
    kernels.sparse_batch(out, slab.weights, slab.rows, slab.cols, slab.idx, x, streams);
  } else {
    kernels.dense_batch(out, slab.weights, slab.rows, slab.cols, slab.col_stride, x, streams);
  }
}

}  // namespace breakeven
