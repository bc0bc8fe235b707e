#pragma once

#include "kernels/cpu/kernels.h"

namespace breakeven {

/// Eigen's products, built for one instruction set.
struct EigenKernels {
  DenseKernel* matrix_vector;
  void (*matrix_matrix)(float* out, const float* weights, int rows, int cols, int col_stride,
                        const float* x, int batch);
};

}  // namespace breakeven
