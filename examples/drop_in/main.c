/* LPCNet's two kernels through the drop-in: a dense product, then a block-sparse one. */
#include <breakeven/sgemv.h>
#include <stdio.h>

enum { rows = 16, cols = 3 };

int main(void) {
  float weights[cols * rows]; /* column-major */
  for (int col = 0; col < cols; ++col) {
    for (int row = 0; row < rows; ++row) weights[col * rows + row] = (float)(row + col);
  }
  const float x[cols] = {1, 2, 3};

  float dense[rows] = {0};
  breakeven_sgemv_accum16(dense, weights, rows, cols, rows, x);

  /* One group of 16 rows, with two blocks: they multiply x[0] and x[2]. */
  const int idx[] = {2, 0, 2};
  float sparse[rows] = {0};
  breakeven_sparse_sgemv_accum16(sparse, weights, rows, idx, x);

  printf("last row: dense %g, sparse %g\n", dense[rows - 1], sparse[rows - 1]);
  return 0;
}
