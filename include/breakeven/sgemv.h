/* The matrix-vector products of LPCNet, Opus and RNNoise, on the best instruction set of this
 * processor.
 *
 * Link breakeven::sgemv, which needs no other library. All functions are thread-safe, run on the
 * calling thread and allocate nothing. No array needs any alignment, and `out` must not overlap the
 * others. With `rows` or `cols` below 1 they do nothing. */
#ifndef BREAKEVEN_SGEMV_H
#define BREAKEVEN_SGEMV_H

#include <stdint.h>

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

/* Opus's form of the dense product, which overwrites `out`. */
void breakeven_sgemv(float* out, const float* weights, int rows, int cols, int col_stride,
                     const float* x);

/* Opus's sparse product, which overwrites `out`. `idx` holds for each 8 rows a count and then the
 * first column of that many blocks of 8 rows by 4 columns; it is not checked. Weight (r, c) of a
 * block is at 8 * c + r. A last, partial group also has 32 floats a block, and `x` has all four
 * columns of every block. */
void breakeven_sparse_sgemv8x4(float* out, const float* weights, const int* idx, int rows,
                               const float* x);

/* The int8 products. `w` is made of blocks of 8 rows by 4 columns, with weight (r, c) of a block at
 * 4 * r + c. A dense matrix has the blocks of its first 8 rows from left to right, then those of
 * the next 8. For a sparse one, `idx` holds for each 8 rows a count and then the first column of
 * that many blocks; it is not checked. Only `w` is padded to whole blocks, with any values.
 *
 * Each call rounds `x`, which should lie in [-1, 1] and saturates beyond, to bytes q. As upstream,
 * q is 127 * x + 127 on x86-64, where the caller's bias cancels the offset, and 127 * x on AArch64.
 * S is a row's sum of w * q, in 32 bits. It is the same on all processors of one architecture if no
 * weight is -128 and those of columns 2k and 2k + 1 add up to at most 129 in magnitude. For such
 * weights, and inputs in [-1, 1], x86-64 gives the bits of upstream's build with AVX2 and FMA.
 *
 * They take any number of columns, and about 10 KiB of stack. */

/* out[i] = (round(out[i] * 16256) + S) * (1.f / 128 / 127). `col_stride` is not used. */
void breakeven_sgemv_accum8x4(float* out, const int8_t* w, int rows, int cols, int col_stride,
                              const float* x);
void breakeven_sparse_sgemv_accum8x4(float* out, const int8_t* w, int rows, int cols,
                                     const int* idx, const float* x);

/* out[i] = S * scale[i] */
void breakeven_cgemv8x4(float* out, const int8_t* w, const float* scale, int rows, int cols,
                        const float* x);
void breakeven_sparse_cgemv8x4(float* out, const int8_t* w, const int* idx, const float* scale,
                               int rows, int cols, const float* x);

#ifdef __cplusplus
}
#endif

#endif
