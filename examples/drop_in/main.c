/* The drop-in: LPCNet's dense and block-sparse float32 products, and Opus's int8 one. */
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

  /* One block of 8 rows by 4 columns. Each row adds up to 0, so x86's offset needs no bias. */
  int8_t block[8 * 4];
  float scale[8];
  for (int i = 0; i < 8 * 4; ++i) block[i] = i % 2 == 0 ? 64 : -64;
  for (int row = 0; row < 8; ++row) scale[row] = 1.0F / (128 * 127);
  const float bounded[4] = {1, 0, 0, -1};
  float quantised[8];
  breakeven_cgemv8x4(quantised, block, scale, 8, 4, bounded);
  printf("last row: int8 %g\n", quantised[7]);
  return 0;
}
