#include "kernels/cpu/slabs.h"

namespace breakeven {
namespace {

// A slab whose columns fill less than a page would use only some sets of its core's cache, and
// defeat its prefetcher. It gets a copy of its own, unless the matrix is too large to hold twice.
constexpr int slab_page_bytes = 4096;

const std::byte* weight_at(const Matrix& matrix, std::int64_t index) {
  return static_cast<const std::byte*>(matrix.data()) + index * matrix.shape.format().bytes;
}

void take_columns(Slab& slab, const Matrix& matrix) {
  const Shape& shape = matrix.shape;
  const std::int64_t bytes = shape.format().bytes;
  const auto column = [&](std::int64_t col) {
    return weight_at(matrix, (slab.first_col + col) * shape.stride() + slab.first_row);
  };
  slab.weights = column(0);
  if (slab.rows >= shape.stride() || slab.rows * bytes >= slab_page_bytes ||
      shape.nonzeros() * bytes > most_copied_bytes) {
    return;
  }
  slab.own_weights.resize(slab.rows * bytes * slab.cols);
  for (std::int64_t col = 0; col < slab.cols; ++col) {
    std::copy_n(column(col), slab.rows * bytes, &slab.own_weights[col * slab.rows * bytes]);
  }
  slab.weights = slab.own_weights.data();
  slab.col_stride = slab.rows;
}

std::vector<Slab> dense_slabs(const Matrix& matrix, const Split& split) {
  const Shape& shape = matrix.shape;
  const int col_parts = can_split_columns(shape) ? split.cols : 1;
  std::vector<Slab> slabs;
  for (int part = 0; part < split.rows * col_parts; ++part) {
    Slab slab{.first_row = part_start(shape.rows(), block_rows, part % split.rows, split.rows),
              .first_col = part_start(shape.cols(), 1, part / split.rows, col_parts),
              .col_stride = shape.stride()};
    slab.rows =
        part_start(shape.rows(), block_rows, part % split.rows + 1, split.rows) - slab.first_row;
    slab.cols = part_start(shape.cols(), 1, part / split.rows + 1, col_parts) - slab.first_col;
    if (slab.rows == 0 || slab.cols == 0) continue;
    if (shape.format().is_quantised) {
      const std::int64_t padded_cols =
          std::int64_t{shape.blocks_across()} * shape.format().block_cols;
      slab.weights = weight_at(matrix, slab.first_row * padded_cols);
    } else {
      take_columns(slab, matrix);
    }
    slabs.push_back(std::move(slab));
  }
  return slabs;
}

// Slabs of whole groups, with about the same share of `idx` each.
std::vector<Slab> sparse_slabs(const Matrix& matrix, int parts) {
  const Shape& shape = matrix.shape;
  const WeightFormat& format = shape.format();
  const std::int64_t words = matrix.weight_floats() / format.block_weights() + shape.groups();
  std::vector<Slab> slabs;
  std::int64_t blocks = 0;
  for (int group = 0; group < shape.groups(); ++group) {
    const int row = group * format.block_rows;
    if (row % block_rows == 0 && (blocks + group) * parts >= words * std::ssize(slabs)) {
      slabs.push_back({.first_row = row,
                       .cols = shape.cols(),
                       .weights = weight_at(matrix, blocks * format.block_weights()),
                       .idx = matrix.idx + blocks + group});
    }
    slabs.back().rows += std::min(format.block_rows, shape.rows() - row);
    blocks += matrix.idx[blocks + group];
  }
  return slabs;
}

}  // namespace

Slab whole_slab(const Matrix& matrix) {
  return {.rows = matrix.shape.rows(),
          .cols = matrix.shape.cols(),
          .col_stride = matrix.shape.stride(),
          .weights = matrix.data(),
          .idx = matrix.shape.is_sparse() ? matrix.idx : nullptr};
}

std::vector<Slab> slabs_of(const Matrix& matrix, const Split& split, std::int64_t streams) {
  if (matrix.shape.is_sparse()) return sparse_slabs(matrix, split.rows);
  std::vector<Slab> slabs = dense_slabs(matrix, split);
  if (takes_tiles(matrix.shape, streams)) {
    for (Slab& slab : slabs) slab.tiles = packed_tiles(slab.weights, slab.rows, slab.cols);
  }
  return slabs;
}

}  // namespace breakeven
