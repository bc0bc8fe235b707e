/* LPCNet's two matrix-vector products, on the best instruction set of this processor.
 *
 * Link breakeven::sgemv, which needs no other library. Both functions are thread-safe, run on the
 * calling thread and allocate nothing. No array needs any alignment, and `out` must not overlap the
 * others. With `rows` or `cols` below 1 they do nothing. */
#ifndef BREAKEVEN_SGEMV_H
#define BREAKEVEN_SGEMV_H

#ifdef __cplusplus
extern "C" {
#endif

/* Adds the sum over j of weights[j * col_stride + i] * x[j] to out[i], for each i below `rows`.
 * `col_stride` is at least 1 and may be less than `rows`. `weights` holds
 * (cols - 1) * col_stride + rows floats. */
void breakeven_sgemv_accum16(float* out, const float* weights, int rows, int cols, int col_stride,
                             const float* x);

/* The same for a matrix made of blocks of 16 rows by 1 column. For each group of 16 rows in turn,
 * `idx` holds a count and then that many column numbers, each of which takes the next 16 floats of
 * `weights`. A last, partial group also has 16 floats a block. `idx` is not checked. */
void breakeven_sparse_sgemv_accum16(float* out, const float* weights, int rows, const int* idx,
                                    const float* x);

#ifdef __cplusplus
}
#endif

#endif
