// Cutting a matrix into the parts that threads take.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/aligned.h"
#include "kernels/cpu/threads.h"

namespace breakeven {

inline int largest_part(int total, int parts) { return (total + parts - 1) / parts; }

/// Where part `part` of `parts` starts, on a multiple of `unit`.
inline int part_start(int total, int unit, int part, int parts) {
  const std::int64_t units = (total + unit - 1) / unit;
  return static_cast<int>(std::min<std::int64_t>(total, units * part / parts * unit));
}

/// Some rows and columns of the matrix.
struct Slab {
  int first_row = 0;
  int rows = 0;
  int first_col = 0;
  int cols = 0;
  int col_stride = 0;
  const float* weights = nullptr;
  const int* idx = nullptr;
  Floats own_weights;
};

/// At most `split.rows` by `split.cols`; the rows of each start on a multiple of 16.
std::vector<Slab> slabs_of(const Matrix& matrix, const Split& split);

}  // namespace breakeven
