/* The int8 drop-ins against their definition. Each array ends with its heap block, for
 * AddressSanitizer. */
#include "tests/sgemv/int8.h"

#include <breakeven/sgemv.h>
#include <stdlib.h>

#if defined(__x86_64__)
enum { input_offset = 127 };
#else
enum { input_offset = 0 };
#endif

static int level_of(int col) { return col * 37 % 255 - 127; }

/* For blocks at the columns of `idx`, or at all if it is null. */
static int row_sum(const int8_t* w, const int* idx, int cols, int row) {
  int blocks = (cols + 3) / 4;
  int sum = 0;
  for (int group = 0; group <= row / 8; ++group) {
    if (idx != NULL) blocks = *idx++;
    if (group == row / 8) break;
    w += 32 * blocks;
    if (idx != NULL) idx += blocks;
  }
  for (int i = 0; i < 4 * blocks; ++i) {
    const int col = idx != NULL ? idx[i / 4] + i % 4 : i;
    if (col < cols) sum += w[i / 4 * 32 + row % 8 * 4 + i % 4] * (level_of(col) + input_offset);
  }
  return sum;
}

/* Group g gets every (g + 1)th block, counted from the last. Returns the number of blocks. */
static int fill_index(int* idx, int groups, int across) {
  int blocks = 0;
  for (int group = 0; group < groups; ++group) {
    int* count = idx++;
    for (int block = (across - 1) % (group + 1); block < across; block += group + 1) {
      *idx++ = 4 * block;
    }
    *count = (int)(idx - count - 1);
    blocks += *count;
  }
  return blocks;
}

static int wrong_outputs(int rows, int cols, int is_sparse) {
  const int groups = (rows + 7) / 8;
  const int across = (cols + 3) / 4;
  int* idx = is_sparse ? malloc(sizeof(int) * groups * (across + 1)) : NULL;
  const int bytes = 32 * (is_sparse ? fill_index(idx, groups, across) : groups * across);
  int8_t* misaligned = malloc(bytes + 1);
  int8_t* w = misaligned + 1;
  float* x = malloc(sizeof(float) * cols);
  float* scale = malloc(sizeof(float) * rows);
  float* added = malloc(sizeof(float) * rows);
  float* scaled = malloc(sizeof(float) * rows);
  for (int i = 0; i < bytes; ++i) w[i] = (int8_t)(i * 29 % 127 - 63);
  for (int col = 0; col < cols; ++col) x[col] = (float)level_of(col) / 127;
  for (int row = 0; row < rows; ++row) {
    scale[row] = 0.001F * (float)(row + 1);
    added[row] = scaled[row] = (float)(row - 9);
  }

  if (is_sparse) {
    breakeven_sparse_sgemv_accum8x4(added, w, rows, cols, idx, x);
    breakeven_sparse_cgemv8x4(scaled, w, idx, scale, rows, cols, x);
  } else {
    breakeven_sgemv_accum8x4(added, w, rows, cols, /*col_stride=*/-1, x);
    breakeven_cgemv8x4(scaled, w, scale, rows, cols, x);
  }

  int wrong = 0;
  for (int row = 0; row < rows; ++row) {
    const int sum = row_sum(w, idx, cols, row);
    wrong += added[row] != (float)((row - 9) * 16256 + sum) * (1.0F / 128 / 127);
    wrong += scaled[row] != (float)sum * scale[row];
  }
  free(scaled);
  free(added);
  free(scale);
  free(x);
  free(misaligned);
  free(idx);
  return wrong;
}

int wrong_int8_answers(void) {
  const int shapes[][2] = {{8, 4}, {1, 1}, {48, 16}, {40, 132}, {131, 71}, {17, 20001}};
  int wrong = 0;
  for (size_t i = 0; i < sizeof shapes / sizeof *shapes; ++i) {
    wrong += wrong_outputs(shapes[i][0], shapes[i][1], 0);
    wrong += wrong_outputs(shapes[i][0], shapes[i][1], 1);
  }
  return wrong;
}
