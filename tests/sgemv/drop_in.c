/* The drop-in as a C program uses it. All threads make their first call at once. The data are small
 * whole numbers, or int8, so that every answer is exact. */
#include <breakeven/sgemv.h>
#include <pthread.h>
#include <stdio.h>

#include "tests/sgemv/int8.h"

enum { threads = 4, most_rows = 500, cols = 7 };

static pthread_barrier_t start;
static float weights[cols * most_rows];
static const float x[cols] = {1, 2, -3, 4, 5, -6, 7};

static int dense_is_right(int rows, int stride) {
  float out[most_rows + 1];
  for (int i = 0; i <= rows; ++i) out[i] = (float)i;
  breakeven_sgemv_accum16(out, weights, rows, cols, stride, x);
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < cols; ++j) out[i] -= weights[j * stride + i] * x[j];
  }
  for (int i = 0; i <= rows; ++i) {
    if (out[i] != (float)i) return 0;
  }
  return 1;
}

/* LPCNet's own test case. */
static int sparse_is_right(void) {
  const int idx[] = {1, 0, 2, 0, 1};
  float out[32] = {0};
  breakeven_sparse_sgemv_accum16(out, weights, 32, idx, x);
  for (int i = 0; i < 32; ++i) {
    if (out[i] != (float)(i < 16 ? i : 3 * i + 32)) return 0;
  }
  return 1;
}

/* Opus's two forms, which start from whatever is in `out` and must not add to it. */
static int overwriting_is_right(int rows) {
  enum { most_blocks = 100 };
  float dense[most_rows + 1];
  float sparse[most_rows + 1];
  float expected[most_rows + 8] = {0};
  int idx[most_rows / 8 + 1 + most_blocks];
  int* next = idx;
  int blocks = 0;
  for (int row = 0; row < rows; row += 8) {
    const int count = blocks + 3 <= most_blocks ? (row / 8 + rows) % 4 : 0;
    *next++ = count;
    for (int block = 0; block < count; ++block, ++blocks) {
      const int first = *next++ = blocks % 4;
      for (int i = 0; i < 32; ++i) {
        expected[row + i % 8] += weights[32 * blocks + i] * x[first + i / 8];
      }
    }
  }
  for (int i = 0; i <= rows; ++i) dense[i] = sparse[i] = 9;
  breakeven_sgemv(dense, weights, rows, cols, most_rows, x);
  breakeven_sparse_sgemv8x4(sparse, weights, idx, rows, x);
  for (int i = 0; i < rows; ++i) {
    for (int j = 0; j < cols; ++j) dense[i] -= weights[j * most_rows + i] * x[j];
    if (dense[i] != 0 || sparse[i] != expected[i]) return 0;
  }
  return dense[rows] == 9 && sparse[rows] == 9;
}

static void* call_many_times(void* failures) {
  pthread_barrier_wait(&start);
  for (int rows = 1; rows <= most_rows; rows += 3) {
    *(int*)failures += !dense_is_right(rows, rows) + !dense_is_right(rows, 1) + !sparse_is_right();
    *(int*)failures += !overwriting_is_right(rows);
  }
  *(int*)failures += wrong_int8_answers();
  return NULL;
}

int main(void) {
  pthread_t callers[threads];
  int failures[threads] = {0};
  int total = 0;
  for (int i = 0; i < cols * most_rows; ++i) weights[i] = (float)i;
  pthread_barrier_init(&start, NULL, threads);
  for (int i = 0; i < threads; ++i) {
    if (pthread_create(&callers[i], NULL, call_many_times, &failures[i]) != 0) return 1;
  }
  for (int i = 0; i < threads; ++i) {
    pthread_join(callers[i], NULL);
    total += failures[i];
  }

  /* Empty products touch nothing. */
  breakeven_sgemv_accum16(NULL, NULL, 0, 5, 1, NULL);
  breakeven_sgemv_accum16(NULL, NULL, 16, 0, 16, NULL);
  breakeven_sparse_sgemv_accum16(NULL, NULL, -1, NULL, NULL);
  breakeven_sgemv(NULL, NULL, -2, 5, 1, NULL);
  breakeven_sparse_sgemv8x4(NULL, NULL, NULL, 0, NULL);
  breakeven_sgemv_accum8x4(NULL, NULL, 8, 0, 0, NULL);
  breakeven_sparse_sgemv_accum8x4(NULL, NULL, 0, 4, NULL, NULL);
  breakeven_cgemv8x4(NULL, NULL, NULL, -8, 4, NULL);
  breakeven_sparse_cgemv8x4(NULL, NULL, NULL, NULL, 8, 0, NULL);

  printf("%d wrong answers\n", total);
  return total != 0;
}
