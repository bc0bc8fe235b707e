#include "kernels/cpu/slabs.h"

namespace breakeven {
namespace {

// A slab of fewer rows than fill a page would use only some sets of its core's cache, and defeat
// its prefetcher. It gets a copy of its own, unless the matrix is too large to hold twice.
constexpr int page_rows = 1024;
constexpr std::int64_t most_copied_floats = 1 << 24;

std::vector<Slab> dense_slabs(const Matrix& matrix, const Split& split) {
  const Shape& shape = matrix.shape;
  std::vector<Slab> slabs;
  for (int part = 0; part < split.rows * split.cols; ++part) {
    Slab slab{.first_row = part_start(shape.rows(), block_rows, part % split.rows, split.rows),
              .first_col = part_start(shape.cols(), 1, part / split.rows, split.cols),
              .col_stride = shape.stride()};
    slab.rows =
        part_start(shape.rows(), block_rows, part % split.rows + 1, split.rows) - slab.first_row;
    slab.cols = part_start(shape.cols(), 1, part / split.rows + 1, split.cols) - slab.first_col;
    if (slab.rows == 0 || slab.cols == 0) continue;
    slab.weights = matrix.weights + std::int64_t{slab.first_col} * shape.stride() + slab.first_row;
    if (slab.rows < std::min(page_rows, shape.stride()) && shape.nonzeros() <= most_copied_floats) {
      slab.own_weights.resize(std::int64_t{slab.rows} * slab.cols);
      for (std::int64_t col = 0; col < slab.cols; ++col) {
        std::copy_n(slab.weights + col * shape.stride(), slab.rows,
                    &slab.own_weights[col * slab.rows]);
      }
      slab.weights = slab.own_weights.data();
      slab.col_stride = slab.rows;
    }
    slabs.push_back(std::move(slab));
  }
  return slabs;
}

// Slabs of whole groups, with about the same share of `idx` each.
std::vector<Slab> sparse_slabs(const Matrix& matrix, int parts) {
  const Shape& shape = matrix.shape;
  const std::int64_t words = matrix.weight_floats() / block_rows + shape.groups();
  std::vector<Slab> slabs;
  std::int64_t blocks = 0;
  for (int group = 0; group < shape.groups(); ++group) {
    if ((blocks + group) * parts >= words * std::ssize(slabs)) {
      slabs.push_back({.first_row = group * block_rows,
                       .weights = matrix.weights + blocks * block_rows,
                       .idx = matrix.idx + blocks + group});
    }
    slabs.back().rows += std::min(block_rows, shape.rows() - group * block_rows);
    blocks += matrix.idx[blocks + group];
  }
  return slabs;
}

}  // namespace

std::vector<Slab> slabs_of(const Matrix& matrix, const Split& split) {
  return matrix.shape.is_sparse() ? sparse_slabs(matrix, split.rows) : dense_slabs(matrix, split);
}

}  // namespace breakeven
